//! Turns a loader's URLs into the labels that `phin check` uses: `lib/a.jar`, or `shop.war!/WEB-INF/lib/a.jar`.

use std::path::Path;

use percent_encoding::percent_decode_str;

/// A path below `here` becomes relative. What is not a local file stays as it is.
pub fn label(url: &str, here: &Path) -> String {
    let inner = url.trim_start_matches("jar:").trim_start_matches("war:");
    let local = inner.strip_prefix("file:").or_else(|| inner.strip_prefix("nested:"));
    let Some(path) = local else { return url.to_owned() };
    // Spring Boot ends the outer archive with `/!`, and Tomcat with `*/`.
    let path = path.replace("/!/", "!/").replace("/!", "!/").replace("*/", "!/");
    let path = percent_decode_str(path.trim_end_matches("!/")).decode_utf8_lossy();
    let path: std::path::PathBuf = Path::new(&*path).components().collect();
    let path = path.strip_prefix(here).unwrap_or(&path);
    if path.as_os_str().is_empty() { ".".to_owned() } else { path.display().to_string() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn urls_become_paths() {
        for (url, label) in [
            ("file:/srv/lib/a%20b.jar", "lib/a b.jar"),
            ("file:///opt/classes/", "/opt/classes"),
            ("file:/srv/", "."),
            ("jar:file:/srv/app.jar!/BOOT-INF/lib/a.jar!/", "app.jar!/BOOT-INF/lib/a.jar"),
            ("jar:nested:/srv/app.jar/!BOOT-INF/classes/!/", "app.jar!/BOOT-INF/classes"),
            ("war:file:/srv/shop.war*/WEB-INF/lib/a.jar", "shop.war!/WEB-INF/lib/a.jar"),
            ("jrt:/java.sql", "jrt:/java.sql"),
        ] {
            assert_eq!(super::label(url, "/srv".as_ref()), label);
        }
    }
}
