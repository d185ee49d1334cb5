//! The ways in which an answer goes wrong on the wire.

use crate::venue::Venue;
use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use protocol::faults::{Garble, Silence};
use runtime::http::json;
use serde_json::Value;
use std::io;

pub async fn no_answer(venue: &Venue) -> Response {
    venue.watch(|state| (state.faults.silence == Silence::Close).then_some(())).await;
    // A body that fails at once makes the server close the connection before it has sent anything.
    let failure = Err::<Bytes, _>(io::Error::other("the answer is dropped"));
    Response::new(Body::from_stream(futures_util::stream::iter([failure])))
}

pub fn garbled(mut reply: Value, garble: Garble) -> Response {
    let answers = reply["answers"].as_array_mut().expect("a reply has answers");
    match garble {
        Garble::NoVersion => {
            for record in answers.iter_mut().filter_map(|answer| answer.get_mut("record")?.as_object_mut()) {
                record.remove("version");
            }
        }
        Garble::TooFew => drop(answers.pop()),
        Garble::Html => return Html("<!doctype html><title>Maintenance</title>Back soon.").into_response(),
        Garble::ServerError => return StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
    json(StatusCode::OK, &reply)
}
