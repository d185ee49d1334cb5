//! The operator API and its pages.
