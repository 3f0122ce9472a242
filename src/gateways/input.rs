//! Reads text the way people save it: UTF-8 or UTF-16, with or without a byte order mark.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use unmoor_core::base::error::{Error, Result};

pub const MEBIBYTE: u64 = 1 << 20;

pub fn too_large(what: &str, limit: u64) -> Error {
    Error::bad_input(format!("{what} is larger than the limit of {} MiB", limit / MEBIBYTE))
        .hint("check that this is the right input")
}

/// Stops reading at the limit, so that an endless pipe cannot fill the memory.
pub fn read_bytes(source: impl Read, what: &str, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
        .take(limit + 1);
    decoded
        .read_to_end(&mut bytes)
        .map_err(|error| Error::bad_input(format!("cannot read {what}: {error}")))?;
    if bytes.len() as u64 > limit {
        return Err(too_large(what, limit));
    }
    Ok(bytes)
}

pub fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

pub fn read_stdin(limit: u64) -> Result<String> {
    read_bytes(std::io::stdin(), "the input", limit).map(into_text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_make_no_difference() {
        let utf16: Vec<u8> = "\u{feff}{\"é\"}".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [utf16, "\u{feff}{\"é\"}".into(), "{\"é\"}".into()] {
            assert_eq!(into_text(read_bytes(&bytes[..], "x", 100).unwrap()), "{\"é\"}");
        }
    }

    #[test]
    fn endless_input_is_refused() {
        assert!(
            read_bytes(std::io::repeat(b' '), "x", MEBIBYTE)
                .unwrap_err()
                .message
                .contains("1 MiB")
        );
    }
}
