//! The Helm chart, from its rendering to orders that fill. `scripts/test-deploy` provides the tools,
//! `DEPLOY_BINARY` and `TEST_KAFKA`.

mod admission;
mod cluster;
mod lifecycle;
mod mistakes;
mod rendering;
mod tools;
