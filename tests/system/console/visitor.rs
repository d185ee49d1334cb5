//! The pages over plain HTTP, for what a browser would hide: statuses, headers and redirects.

use crate::world::Reply;
use reqwest::{Method, RequestBuilder, redirect};

pub struct Visitor {
    http: reqwest::Client,
    url: String,
    cookie: String,
    csrf: String,
}

pub struct OpenForm {
    path: String,
    fields: Vec<(String, String)>,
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

    /// The first form on the page that has all of these texts in its markup.
    pub async fn open_form(&self, path: &str, marks: &[&str]) -> OpenForm {
        let page = self.get(path).await.expect(200).text;
        let mut forms = page.split("<form").filter_map(|rest| Some(rest.split_once("</form>")?.0));
        let form = forms.find(|form| marks.iter().all(|mark| form.contains(mark)));
        let inputs =
            form.unwrap_or_else(|| panic!("no form has {marks:?} in {page}")).split("<input").skip(1);
        let field = |input: &str| {
            let attribute = |name: &str| {
                let value =
                    input.split('>').next()?.split_once(&format!(" {name}=\""))?.1.split('"').next()?;
                Some(
                    value
                        .replace("&quot;", "\"")
                        .replace("&lt;", "<")
                        .replace("&gt;", ">")
                        .replace("&amp;", "&"),
                )
            };
            attribute("name").zip(attribute("value"))
        };
        OpenForm { path: path.into(), fields: inputs.filter_map(field).collect() }
    }

    /// Sends the form as it was opened, with these fields filled in.
    pub async fn send(&self, form: &OpenForm, typed: &[(&str, &str)]) -> Reply {
        let opened = form.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        self.post(&form.path, &Vec::from_iter(opened.chain(typed.iter().copied()))).await
    }

    /// The page that a form's success leads to.
    pub async fn follow(&self, reply: Reply) -> String {
        self.get(reply.expect(303).headers["location"].to_str().unwrap()).await.expect(200).text
    }

    /// With the session's token, unless `fields` has another.
    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.request(Method::POST, path).form(&[&[("csrf", self.csrf.as_str())], fields].concat())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).header("cookie", &self.cookie)
    }
}
