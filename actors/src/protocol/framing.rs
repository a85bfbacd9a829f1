//! Messages behind a `Content-Length` header.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// The largest message that a server may send.
pub const MAX_MESSAGE_BYTES: u64 = 64 << 20;
/// Leaves room for a banner or stray log lines ahead of the header.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// Why no further message can be read.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("closed its output in the middle of a message")]
    Cut,
    /// The stream ended after this text, as when a program prints its usage and exits.
    #[error("closed its output")]
    Stray(Vec<u8>),
    #[error("wrote {} KB that are not LSP messages", MAX_HEADER_BYTES >> 10)]
    NoHeader,
    #[error("announced a message of {0} bytes, over the limit of {limit} MB", limit = MAX_MESSAGE_BYTES >> 20)]
    TooLarge(u64),
    #[error("sent a message that is not JSON ({0})")]
    NotJson(#[from] serde_json::Error),
    #[error("could not be read: {0}")]
    Io(#[from] std::io::Error),
}

/// Puts the header before `body`.
pub fn frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// The next message's body, or `None` at the end of the stream.
pub async fn read_frame(
    input: &mut (impl AsyncBufRead + Unpin),
) -> Result<Option<Vec<u8>>, FrameError> {
    let Some(length) = read_header(input).await? else { return Ok(None) };
    if length > MAX_MESSAGE_BYTES {
        return Err(FrameError::TooLarge(length));
    }
    // Memory is committed as bytes arrive, not on the header's word.
    let mut body = Vec::with_capacity(length.min(1 << 20) as usize);
    input.take(length).read_to_end(&mut body).await?;
    if body.len() as u64 == length { Ok(Some(body)) } else { Err(FrameError::Cut) }
}

async fn read_header(input: &mut (impl AsyncBufRead + Unpin)) -> Result<Option<u64>, FrameError> {
    let mut header = input.take(MAX_HEADER_BYTES);
    let mut length = None;
    let mut lines = Vec::new();
    loop {
        let start = lines.len();
        if header.read_until(b'\n', &mut lines).await? == 0 {
            return match (header.limit(), length) {
                (0, _) => Err(FrameError::NoHeader),
                (_, Some(_)) => Err(FrameError::Cut),
                (_, None) if lines.is_empty() => Ok(None),
                (_, None) => Err(FrameError::Stray(lines)),
            };
        }
        let line = String::from_utf8_lossy(&lines[start..]).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if length.is_some() && line.ends_with('\n') && line.trim().is_empty() {
            return Ok(length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(mut bytes: &[u8]) -> Result<Option<Vec<u8>>, FrameError> {
        read_frame(&mut bytes).await
    }

    #[tokio::test]
    async fn stray_output_before_a_header_is_passed_over() {
        let body = read(b"starting\n\nv1.0content-length: 2\r\nContent-Type: x\r\n\r\n{}").await;
        assert_eq!(body.unwrap().unwrap(), b"{}");
    }

    #[tokio::test]
    async fn each_fault_is_named() {
        assert!(matches!(read(b"").await, Ok(None)));
        assert!(matches!(read(b"Content-Length: 0\r\n\r").await, Err(FrameError::Cut)));
        assert!(matches!(read(b"usage").await, Err(FrameError::Stray(text)) if text == b"usage"));
        assert!(matches!(read(b"Content-Length: 9\r\n\r\n{}").await, Err(FrameError::Cut)));
        assert!(matches!(
            read(b"Content-Length: 99999999999\r\n\r\n").await,
            Err(FrameError::TooLarge(_))
        ));
        assert!(matches!(read(&[b'x'; 1 << 17]).await, Err(FrameError::NoHeader)));
    }
}
