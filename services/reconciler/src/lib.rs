//! Records what venues say and pursues doubt.
