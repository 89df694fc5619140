//! A scripted model on loopback that speaks the Anthropic, OpenAI and Gemini streaming APIs.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Step {
    Tool(&'static str, Value),
    /// A tool that takes plain text, as Codex's `apply_patch` does.
    TextTool(&'static str, String),
    /// Ends the turn. `{id}` stands for the last finding that the model was told of.
    Say(&'static str),
}

pub struct Model {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Model {
    /// Each request that offers tools gets the next step. The others, such as for a title, take none.
    pub fn serve(script: Vec<Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (script, requests) = (Arc::new(script), model.requests.clone());
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let (script, requests) = (script.clone(), requests.clone());
                std::thread::spawn(move || answer(&connection, &script, &requests));
            }
        });
        model
    }

    /// The conversation as the model saw it before each step.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn answer(mut connection: &TcpStream, script: &[Step], requests: &Mutex<Vec<String>>) -> Option<()> {
    let (path, body) = read_request(connection)?;
    let events = match path.as_str() {
        "/v1/messages" => anthropic,
        "/v1/responses" => openai,
        _ if path.ends_with(":streamGenerateContent") => gemini,
        _ => return connection.write_all(b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n").ok(),
    };
    let conversation = ["messages", "input", "contents"].iter().find_map(|key| body.get(key))?.to_string();
    let mut requests = requests.lock().unwrap();
    let (number, offers_tools) = (requests.len(), body["tools"].as_array().is_some_and(|tools| !tools.is_empty()));
    let step = script.get(number).filter(|_| offers_tools).unwrap_or(&Step::Say("Nothing more to do."));
    let id = conversation.rsplit_once("\\nFinding ").and_then(|(_, rest)| rest.get(..8)).unwrap_or_default();
    let text = if let Step::Say(text) = step { text.replace("{id}", id) } else { String::new() };
    let mut response = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n".to_owned();
    for event in events(step, &text, number) {
        response.extend(event["type"].as_str().map(|name| format!("event: {name}\n")));
        response.push_str(&format!("data: {event}\n\n"));
    }
    requests.extend(offers_tools.then_some(conversation));
    connection.write_all(response.as_bytes()).ok()
}

fn read_request(connection: &TcpStream) -> Option<(String, Value)> {
    let mut reader = BufReader::new(connection);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first()?.split([' ', '?']).nth(1)?.to_owned();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    Some((path, serde_json::from_slice(&body).unwrap_or_default()))
}

fn anthropic(step: &Step, text: &str, number: usize) -> Vec<Value> {
    let (block, delta, stop_reason) = match step {
        Step::Tool(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        _ => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn"),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(step: &Step, text: &str, number: usize) -> Vec<Value> {
    let id = format!("id_{number}");
    let item = match step {
        Step::Tool(name, input) => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
        }
        Step::TextTool(name, input) => json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input}),
        Step::Say(_) => {
            json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn gemini(step: &Step, text: &str, _: usize) -> Vec<Value> {
    let part = match step {
        Step::Tool(name, input) => json!({"functionCall": {"name": name, "args": input}}),
        _ => json!({"text": text}),
    };
    vec![json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]
}
