// Package docs holds the manual, so that a server can serve its own.
package docs

import "embed"

// Pages are the manual's Markdown files, and the service definitions that they link to.
//
//go:embed *.md services
var Pages embed.FS
