fn main() {
    // Statements are checked against the data in `.sqlx`, even where DATABASE_URL is set for something else.
    // `scripts/prepare-sql` names a directory for fresh data, and has them checked against a database.
    if std::env::var_os("SQLX_OFFLINE_DIR").is_none() {
        println!("cargo::rustc-env=SQLX_OFFLINE=true");
    }
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE_DIR");
    println!("cargo::rerun-if-changed=migrations");
}
