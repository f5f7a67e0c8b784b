package extract

import (
	"path"
	"strings"
)

const (
	mimeBinary   = "application/octet-stream"
	mimeText     = "text/plain"
	mimeMarkdown = "text/markdown"
	mimeRST      = "text/x-rst"
	mimeAsciiDoc = "text/asciidoc"
	mimeOrg      = "text/x-org"
	mimeHTML     = "text/html"
	mimeXHTML    = "application/xhtml+xml"
	mimeNotebook = "application/x-ipynb+json"
	mimeMail     = "message/rfc822"
	mimeMbox     = "application/mbox"
	mimePDF      = "application/pdf"
	mimeRTF      = "application/rtf"
	mimeZip      = "application/zip"
	mimeEPUB     = "application/epub+zip"
	mimeDocx     = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	mimeXlsx     = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	mimePptx     = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
	mimeOdt      = "application/vnd.oasis.opendocument.text"
	mimeOds      = "application/vnd.oasis.opendocument.spreadsheet"
	mimeOdp      = "application/vnd.oasis.opendocument.presentation"
	mimeOdg      = "application/vnd.oasis.opendocument.graphics"
	mimeOLE      = "application/x-ole-storage"
	mimeDoc      = "application/msword"
	mimeXls      = "application/vnd.ms-excel"
	mimePpt      = "application/vnd.ms-powerpoint"
	mimeEmlx     = "message/x-emlx"
	mimeOutlook  = "application/vnd.ms-outlook"
	mimePages    = "application/vnd.apple.pages"
	mimeNumbers  = "application/vnd.apple.numbers"
	mimeKeynote  = "application/vnd.apple.keynote"
	mimeGzip     = "application/gzip"
	mimeBzip2    = "application/x-bzip2"
	mimeXz       = "application/x-xz"
	mimeZstd     = "application/zstd"
	mimeTar      = "application/x-tar"
	mimeSevenZip = "application/x-7z-compressed"
	mimeCSV      = "text/csv"
	mimeTSV      = "text/tab-separated-values"
	// mimeCompressedArchive is a compressed file that holds an archive or an mbox.
	mimeCompressedArchive = "application/x-compressed-tar"
)

// aliases maps other spellings of a media type to ours.
var aliases = map[string]string{
	"text/rtf": mimeRTF, "text/x-markdown": mimeMarkdown, "application/x-pdf": mimePDF, "application/x-gzip": mimeGzip,
	mimeOdt + "-template": mimeOdt, mimeOds + "-template": mimeOds,
	mimeOdp + "-template": mimeOdp, mimeOdg + "-template": mimeOdg,
}

// extension returns the lower-case end of a file's name, without its dot.
func extension(name string) string {
	return strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
}

// documentType returns the binary or marked-up format that an extension
// claims, which the content has yet to confirm.
func documentType(extension string) string {
	switch extension {
	case "pdf":
		return mimePDF
	case "docx", "docm", "dotx", "dotm":
		return mimeDocx
	case "xlsx", "xlsm", "xltx", "xltm":
		return mimeXlsx
	case "pptx", "pptm", "ppsx", "ppsm", "potx":
		return mimePptx
	case "doc":
		return mimeDoc
	case "xls":
		return mimeXls
	case "ppt", "pps":
		return mimePpt
	case "odt", "ott":
		return mimeOdt
	case "ods", "ots":
		return mimeOds
	case "odp", "otp":
		return mimeOdp
	case "odg":
		return mimeOdg
	case "epub":
		return mimeEPUB
	case "rtf":
		return mimeRTF
	case "html", "htm", "shtml":
		return mimeHTML
	case "xhtml":
		return mimeXHTML
	case "eml", "mht", "mhtml":
		return mimeMail
	case "mbox", "mbx":
		return mimeMbox
	case "emlx":
		return mimeEmlx
	case "msg":
		return mimeOutlook
	case "pages":
		return mimePages
	case "numbers":
		return mimeNumbers
	case "key":
		return mimeKeynote
	case "zip":
		return mimeZip
	case "tar":
		return mimeTar
	case "7z":
		return mimeSevenZip
	case "gz", "tgz":
		return mimeGzip
	case "bz2":
		return mimeBzip2
	case "xz":
		return mimeXz
	case "zst":
		return mimeZstd
	case "ipynb":
		return mimeNotebook
	}
	return ""
}

// sourceTypes names text by its extension. Such a file stays as it is, even
// where it looks like a page or a mail: a template or a patch is source code.
var sourceTypes = map[string]string{
	"md": mimeMarkdown, "markdown": mimeMarkdown, "mdown": mimeMarkdown, "mdx": mimeMarkdown,
	"rst": mimeRST, "adoc": mimeAsciiDoc, "org": mimeOrg, "tex": "text/x-tex",
	"csv": mimeCSV, "tsv": mimeTSV,
	"json": "application/json", "jsonl": "application/x-ndjson", "ndjson": "application/x-ndjson",
	"yaml": "application/yaml", "yml": "application/yaml", "toml": "application/toml",
	"xml": "text/xml", "xsl": "text/xml", "xslt": "text/xml", "svg": "image/svg+xml",
	"ics": "text/calendar", "vcf": "text/vcard", "sql": "application/sql",
	"c": "text/x-c", "h": "text/x-c", "cc": "text/x-c++", "cpp": "text/x-c++", "hpp": "text/x-c++",
	"cs": "text/x-csharp", "go": "text/x-go", "java": "text/x-java", "kt": "text/x-kotlin",
	"rs": "text/x-rust", "swift": "text/x-swift", "py": "text/x-python", "rb": "text/x-ruby",
	"pl": "text/x-perl", "php": "text/x-php", "lua": "text/x-lua", "sh": "text/x-shellscript",
	"js": "text/javascript", "mjs": "text/javascript", "cjs": "text/javascript", "jsx": "text/javascript",
	"ts": "text/x-typescript", "tsx": "text/x-typescript", "css": "text/css",
	"diff": "text/x-diff", "patch": "text/x-diff",
	"vue": mimeText, "svelte": mimeText, "astro": mimeText, "erb": mimeText, "ejs": mimeText,
	"hbs": mimeText, "j2": mimeText, "jinja": mimeText, "jsp": mimeText, "aspx": mimeText,
	"cshtml": mimeText, "tmpl": mimeText, "tpl": mimeText, "twig": mimeText, "gohtml": mimeText,
}
