//! Reads a decimal number. As WebAssembly it asks the host, which rounds just as Rust does and needs no tables
//! downloaded for it.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub fn parse(text: &str) -> Option<f64> {
    is_decimal(text).then(|| text.parse().ok())?
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub fn parse(text: &str) -> Option<f64> {
    is_decimal(text).then(|| wasm_bindgen::JsValue::from(text).unchecked_into_f64()).filter(|n| !n.is_nan())
}

/// Beyond these the two disagree: on blanks, on hexadecimal and on the words for infinity.
fn is_decimal(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'+' | b'-' | b'e' | b'E'))
}
