//! File URIs. Servers escape them in different ways, so only decoded paths are ever compared.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// No system that servers run on opens a longer path as it stands.
const MAX_PATH_BYTES: usize = 4096;

/// The URI of an absolute path.
pub fn from_path(path: &Path) -> String {
    if cfg!(windows) {
        from_windows_path(&path.to_string_lossy())
    } else {
        format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
    }
}

/// The path that a `file:` URI names, whichever characters it escapes.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    let (host, path) = split(uri)
        .filter(|(host, path)| host.len() + path.len() <= MAX_PATH_BYTES && !path.contains(&0))?;
    #[cfg(unix)]
    return host
        .is_empty()
        .then(|| <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(path).into());
    #[cfg(windows)]
    return Some(to_windows_path(host, &path).into());
}

fn split(uri: &str) -> Option<(&str, Vec<u8>)> {
    let (scheme, rest) = uri.split_once(':')?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let host = if host == "localhost" { "" } else { host };
    (scheme.eq_ignore_ascii_case("file") && path.starts_with('/'))
        .then(|| (host, percent_decode_str(path).collect()))
}

fn from_windows_path(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.split_once(':') {
        Some((drive, rest)) => {
            format!("file:///{drive}:{}", percent_encode(rest.as_bytes(), ESCAPED))
        }
        None => format!("file:{}", percent_encode(path.as_bytes(), ESCAPED)),
    }
}

#[cfg(any(windows, test))]
fn to_windows_path(host: &str, path: &[u8]) -> String {
    let path = String::from_utf8_lossy(path).replace('/', "\\");
    match path.split_once(':') {
        Some((drive, rest)) if host.is_empty() => {
            format!("{}:{rest}", drive.trim_start_matches('\\').to_uppercase())
        }
        _ => format!(r"\\{host}{path}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_path_round_trips_however_it_is_escaped() {
        let path = Path::new("/w/(shop)/[id] é#%20.ts");
        assert_eq!(from_path(path), "file:///w/%28shop%29/%5Bid%5D%20%C3%A9%23%2520.ts");
        for uri in [
            &from_path(path),
            "file:///w/(shop)/[id] é%23%2520.ts",
            "file:/w/(shop)/[id]%20%c3%a9%23%2520.ts",
        ] {
            assert_eq!(to_path(uri).as_deref(), Some(path));
        }
        assert_eq!(to_path("untitled:one"), None);
    }

    #[test]
    fn windows_drives_and_shares_round_trip() {
        let decoded =
            |uri: &str| split(uri).map(|(host, path)| to_windows_path(host, &path)).unwrap();
        assert_eq!(from_windows_path(r"D:\w\m n.ts"), "file:///D:/w/m%20n.ts");
        assert_eq!(decoded("file:///d%3A/w/m%20n.ts"), r"D:\w\m n.ts");
        assert_eq!(from_windows_path(r"\\host\share\m.ts"), "file://host/share/m.ts");
        assert_eq!(decoded("file://host/share/m.ts"), r"\\host\share\m.ts");
    }
}
