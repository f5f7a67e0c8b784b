// Package leaks tests, through the built binary, that agents get no secret and no
// ignored file. All its credentials are made up.
package leaks
