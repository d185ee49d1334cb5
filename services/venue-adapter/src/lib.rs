//! Takes send permits and talks to venues.
