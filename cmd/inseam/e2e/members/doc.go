// Package members tests, through the built binary, the documents within archives, mboxes and long texts.
package members
