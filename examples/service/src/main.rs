//! An HTTP service that takes a house as JSON, and gives its price with the reasons for it.

use std::error::Error;
use std::io::Read;
use std::net::SocketAddr;
use std::time::Duration;

use oxhttp::Server;
use oxhttp::model::header::CONTENT_TYPE;
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use serde_json::{Value, json};

#[treeforge_macros::model("models/houses.json", serde, contributions, interval = 0.9)]
mod houses {}

const MAX_BODY_BYTES: usize = 64 * 1024;

fn score(house: &houses::Features) -> Value {
    let price = house.predict();
    // This model has one raw score, which is the price itself.
    let ([expected], [contributions]) = (houses::expected(), house.contributions());
    let mut reasons = Vec::from_iter(houses::FEATURE_NAMES.into_iter().zip(contributions));
    reasons.sort_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs()));
    let reason = |(feature, amount)| json!({"feature": feature, "contribution": amount});
    json!({
        "price": price,
        "interval": houses::interval(price),
        "in_training_range": house.in_training_range(),
        "expected": expected,
        "reasons": Vec::from_iter(reasons.into_iter().map(reason)),
    })
}

fn answer(request: &mut Request<Body>) -> Result<Value, (StatusCode, String)> {
    if request.method() != Method::POST || request.uri().path() != "/score" {
        return Err((StatusCode::NOT_FOUND, "send a POST to /score".into()));
    }
    let mut body = Vec::new();
    let read = request.body_mut().take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut body);
    if read.map_err(bad_request)? > MAX_BODY_BYTES {
        let message = format!("a request can have up to {MAX_BODY_BYTES} bytes");
        return Err((StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    Ok(score(&serde_json::from_slice(&body).map_err(bad_request)?))
}

fn bad_request(error: impl Error) -> (StatusCode, String) {
    (StatusCode::BAD_REQUEST, error.to_string())
}

fn respond(request: &mut Request<Body>) -> Response<Body> {
    let (status, body) = match answer(request) {
        Ok(score) => (StatusCode::OK, score),
        Err((status, message)) => (status, json!({"error": message})),
    };
    let response = Response::builder().status(status).header(CONTENT_TYPE, "application/json");
    response.body(format!("{body}\n").into()).expect("the header is valid")
}

fn main() -> Result<(), Box<dyn Error>> {
    let address = std::env::args().nth(1);
    let address: SocketAddr = address.as_deref().unwrap_or("127.0.0.1:8080").parse()?;
    let server = Server::new(respond)
        .bind(address)
        .with_global_timeout(Duration::from_secs(10))
        .with_max_concurrent_connections(128)
        .spawn()?;
    println!("listening on http://{address}");
    Ok(server.join()?)
}
