//! Seeded random input for the wire format. `BIFROST_TEST_ROUNDS` makes a longer run of it.

use fastrand::Rng;
use serde_json::json;
use tokio::io::BufReader;

use super::{framing, json::parse, uri};

fn rounds() -> impl Iterator<Item = Rng> {
    let count = std::env::var("BIFROST_TEST_ROUNDS").map_or(2000, |count| count.parse().unwrap());
    (0..count).map(Rng::with_seed)
}

/// Some of the `|`-separated `pieces`, with a random byte here and there.
fn jumble(rng: &mut Rng, pieces: &str) -> Vec<u8> {
    let pieces: Vec<_> = pieces.split('|').collect();
    let count = rng.usize(..24);
    let piece = |_| match rng.u8(..10) {
        0 => vec![rng.u8(..)],
        _ => pieces[rng.usize(..pieces.len())].into(),
    };
    (0..count).flat_map(piece).collect()
}

const FRAME_PIECES: &str = "Content-Length:|content-length: |Content-Type: x|\r\n|\r\n\r\n|\n| \
                            |0|2|17|-1|99999999999999999999999|{}|{|İ|\\|\\u|\\ud83d|\"";

#[tokio::test]
async fn frames_are_read_back_however_they_are_split() {
    for mut rng in rounds() {
        let bodies: Vec<_> = (0..3).map(|_| jumble(&mut rng, FRAME_PIECES)).collect();
        let stream: Vec<u8> = bodies.iter().flat_map(|body| framing::frame(body)).collect();
        let kept = if rng.bool() { stream.len() } else { rng.usize(..stream.len()) };
        let mut input = BufReader::with_capacity(rng.usize(1..40), &stream[..kept]);
        let mut read = Vec::new();
        while let Ok(Some(body)) = framing::read_frame(&mut input).await {
            read.push(body);
        }
        assert!(bodies.starts_with(&read), "a cut frame was taken for a whole one");
        assert_eq!(read.len() == bodies.len(), kept == stream.len());
    }
}

#[tokio::test]
async fn any_bytes_are_read_to_an_end() {
    for mut rng in rounds() {
        let stream = jumble(&mut rng, FRAME_PIECES);
        let (mut input, mut left) = (stream.as_slice(), stream.len());
        while let Ok(Some(body)) = framing::read_frame(&mut input).await {
            assert!(input.len() + body.len() < left);
            left = input.len();
        }
        _ = parse::<serde_json::Value>(stream);
    }
}

#[test]
fn escaped_text_is_parsed_as_lossy_utf16() {
    for mut rng in rounds() {
        let choices = [0xD83E, 0xDD80, 0xDBFF, 0xDC00, 0xD7FF, 0xE000, 0x5C, 0x75];
        let units: Vec<u16> = (0..rng.usize(..8)).map(|_| choices[rng.usize(..8)]).collect();
        let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
        let parsed: serde_json::Value =
            parse(format!(r#"["{escaped}", "\\ud800"]"#).into()).unwrap();
        assert_eq!(parsed, json!([String::from_utf16_lossy(&units), "\\ud800"]));
    }
}

#[test]
fn any_uri_gives_no_path_or_one_that_round_trips() {
    for mut rng in rounds() {
        let start = ["", "file:", "file://", "file:///", "FILE://localhost/"][rng.usize(..5)];
        let rest = jumble(&mut rng, "/|//|%|%2|%20|%25|%00|%FF|%3A|:|c|é|🦀|#|?|..|\\|+| |file:");
        let path = uri::to_path(&format!("{start}{}", String::from_utf8_lossy(&rest)));
        if let Some(path) = path.filter(|_| cfg!(unix)) {
            assert!(path.is_absolute() && !path.to_string_lossy().contains('\0'), "{path:?}");
            assert_eq!(uri::to_path(&uri::from_path(&path)).unwrap().as_os_str(), path.as_os_str());
        }
    }
}
