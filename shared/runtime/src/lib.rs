//! Shutdown, HTTP serving and telemetry for every service.
