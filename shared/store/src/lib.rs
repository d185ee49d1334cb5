//! All SQL and migrations.
