//! Starts the sandbox in a container.
