// Package fields tests filters, sorting, mail, notes and code through the built binary.
package fields
