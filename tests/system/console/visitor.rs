//! The pages over plain HTTP, for what a browser would hide: statuses, headers and redirects.

use crate::world::Reply;
use reqwest::{Method, RequestBuilder, redirect};

pub struct Visitor {
    http: reqwest::Client,
    url: String,
    cookie: String,
    csrf: String,
}

impl Visitor {
    pub fn signed_out(url: &str) -> Self {
        let http =
            reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none()).tls_certs_only([]);
        Self { http: http.build().unwrap(), url: url.into(), cookie: String::new(), csrf: String::new() }
    }

    pub async fn sign_in(url: &str, token: &str) -> Self {
        let mut visitor = Self::signed_out(url);
        let welcome = visitor.post("/sign-in", &[("token", token)]).await.expect(303);
        visitor.cookie = welcome.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().into();
        let page = visitor.get("/").await.expect(200).text;
        visitor.csrf = page.split_once(r#"name="csrf" value=""#).unwrap().1.split('"').next().unwrap().into();
        visitor
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await.unwrap()
    }

    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        Reply::to(self.form(path, fields)).await.unwrap()
    }

    /// With the session's token, unless `fields` has another.
    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.request(Method::POST, path).form(&[&[("csrf", self.csrf.as_str())], fields].concat())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).header("cookie", &self.cookie)
    }
}
