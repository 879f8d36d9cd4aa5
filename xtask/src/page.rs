//! Builds the page: a folder that any static host can serve from any path, and the same as one file.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use xshell::Shell;

use crate::paths;
use crate::wasm::{self, Glue, Profile};

const PACKAGE: &str = "memferry-web-wasm";
const STYLE_TAG: &str = r#"<link rel="stylesheet" href="style.css">"#;
const GLUE_TAG: &str = r#"<script defer src="memferry.js"></script>"#;
const GLUE_IMPORT: &str = "importScripts(\"memferry.js\");\n";
const SCRIPT_TAG: &str = r#"<script defer src="page.js"></script>"#;

/// Returns the folder.
pub fn build(sh: &Shell, profile: Profile) -> Result<PathBuf> {
    wasm::build(sh, PACKAGE, profile)?;
    let (site, bound) = (paths::target().join("page"), paths::target().join("page-parts"));
    wasm::bind(sh, PACKAGE, profile, Glue::Script, "memferry", &bound)?;
    // The bootstraps use no type syntax, so building the page needs no TypeScript compiler.
    let boot = |name: &str| sh.read_file(format!("web/boot/{name}.ts"));
    let sheets =
        sh.read_dir("web/page/styles")?.into_iter().filter(|path| path.extension() == Some("css".as_ref()));
    let style = sheets.map(|sheet| sh.read_file(sheet)).collect::<Result<String, _>>()?;
    let style = minifier::css::minify(&style).map_err(Error::msg)?;
    let glue = sh.read_file(bound.join("memferry.js"))?;
    let glue = minifier::js::minify(&glue).map_err(Error::msg)?;
    let head = format!("{}\n    {STYLE_TAG}\n    {GLUE_TAG}", policy_tag("'self'", "'self'", "'self'"));
    let files = [
        ("index.html", replace(&sh.read_file("index.html")?, STYLE_TAG, &head)?.into_bytes()),
        ("memferry.js", glue.to_string().into_bytes()),
        ("memferry.wasm", sh.read_binary_file(bound.join("memferry_bg.wasm"))?),
        ("page.js", boot("page")?.into_bytes()),
        ("style.css", style.to_string().into_bytes()),
        ("worker.js", format!("{GLUE_IMPORT}{}", boot("worker")?).into_bytes()),
    ];
    for old in sh.read_dir(sh.create_dir(&site)?)? {
        if !files.iter().any(|(name, _)| old.ends_with(name)) {
            sh.remove_path(old)?;
        }
    }
    for (name, bytes) in files {
        // An untouched file spares the binary that embeds it a rebuild.
        if sh.read_binary_file(site.join(name)).ok().as_ref() != Some(&bytes) {
            sh.write_file(site.join(name), bytes)?;
        }
    }
    eprintln!("The page is in {}", site.display());
    Ok(site)
}

/// Builds into `target/conformance` what the browser tests check "this browser" with.
pub fn conformance(sh: &Shell) -> Result<()> {
    let package = "memferry-web-conformance";
    wasm::build(sh, package, Profile::Release)?;
    wasm::bind(
        sh,
        package,
        Profile::Release,
        Glue::Script,
        "conformance",
        &paths::target().join("conformance"),
    )
}

/// The built page as one document that loads nothing.
pub fn single_file(sh: &Shell, site: &Path) -> Result<String> {
    // A browser hashes the text after it has turned CRLF into LF.
    let read = |name: &str| sh.read_file(site.join(name)).map(|text| text.replace("\r\n", "\n"));
    let (style, glue) = (read("style.css")?, read("memferry.js")?);
    let script = format!("{glue}{}", read("page.js")?);
    let worker = read("worker.js")?.replace(GLUE_IMPORT, &glue).into_bytes();
    ensure!(
        !script.contains("</script") && !style.contains("</style"),
        "The page's code would end its own tag"
    );
    let hash = |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let head = format!("{}\n<style>{style}</style>", policy_tag(&hash(&script), "blob:", &hash(&style)));

    let mut tail = String::new();
    for (name, bytes) in
        [("worker.js", worker), ("memferry.wasm", sh.read_binary_file(site.join("memferry.wasm"))?)]
    {
        let packed = BASE64_STANDARD.encode(gzip(&bytes)?);
        tail += &format!("<script type=\"application/gzip\" id=\"{name}\">{packed}</script>\n");
    }
    tail += &format!("<script>{script}</script>\n</body>");

    let html = replace(&sh.read_file("index.html")?, SCRIPT_TAG, "")?;
    replace(&replace(&html, STYLE_TAG, &head)?, "</body>", &tail)
}

pub fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

/// The page brings its own policy, since many static hosts cannot send one. People name the services, hence `*`.
fn policy_tag(script: &str, worker: &str, style: &str) -> String {
    format!(
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
         script-src {script} 'wasm-unsafe-eval'; worker-src {worker}; style-src {style}; \
         img-src 'self' data:; connect-src *; base-uri 'none'; form-action 'none'\">"
    )
}

fn replace(html: &str, tag: &str, with: &str) -> Result<String> {
    ensure!(html.matches(tag).count() == 1, "index.html must hold {tag} exactly once");
    Ok(html.replace(tag, with))
}
