//! The operator API and its pages.

mod api;
mod desk;

use axum::Router;
use runtime::{Shutdown, http};
use store::Store;
use tokio::net::TcpListener;

pub async fn run(store: Store, listener: TcpListener, shutdown: Shutdown) -> anyhow::Result<()> {
    let ready = {
        let store = store.clone();
        move || {
            let store = store.clone();
            async move { store.check().await.is_ok() }
        }
    };
    let router = Router::new().merge(api::routes()).with_state(store);
    let router = router.merge(http::health(ready)).merge(http::metrics());
    http::serve(listener, http::with_fallbacks(router), shutdown).await;
    Ok(())
}
