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

/// Like [`into_text`], for input that may be an archive, an image or a saved plan.
pub fn require_text(bytes: Vec<u8>, what: &str) -> Result<String> {
    // gzip, zip, zstd, xz and bzip2.
    const ARCHIVES: [&[u8]; 5] = [b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh9"];
    let start = &bytes[..bytes.len().min(4096)];
    // A log has colours, bells and backspaces, and UTF-16 without a byte order mark has single NULs.
    let is_odd = |byte: &&u8| matches!(**byte, 0x01..=0x06 | 0x0e..=0x1a | 0x1c..=0x1f);
    let is_binary = start.iter().filter(is_odd).count() * 25 > start.len()
        || start.windows(4).any(|four| four.iter().all(|byte| *byte == 0));
    if is_binary || ARCHIVES.iter().any(|magic| start.starts_with(magic)) {
        return Err(Error::bad_input(format!("{what} is not text"))
            .hint("a compressed log must be unpacked first, as with gunzip or unzip"));
    }
    Ok(into_text(bytes))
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
    fn archives_and_programs_are_not_text_and_a_coloured_log_is() {
        let cases: [(&[u8], bool); 6] = [
            (b"\x1f\x8b\x08Error: ", false),
            (b"PK\x03\x04Error: ", false),
            (b"\x7fELF\0\0\0\0\0\0", false),
            (b"\x1b[31mError: \x1b[0m\x07\r\n", true),
            (b"E\0r\0r\0o\0r\0", true),
            (b"", true),
        ];
        for (bytes, is_text) in cases {
            assert_eq!(require_text(bytes.to_vec(), "x").is_ok(), is_text, "{bytes:?}");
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
