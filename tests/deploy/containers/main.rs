//! The images, on a real engine. `scripts/test-deploy` builds them and runs this.

mod engine;
mod faults;
mod images;
mod module;
mod stack;
mod traders;
