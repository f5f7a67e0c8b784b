package agents

import "inseam/cmd/inseam/inseamtest"

type (
	args  = inseamtest.Args
	files = map[string]string
)

const picture = inseamtest.Picture

var served, synced, expect, at = inseamtest.Served, inseamtest.Synced, inseamtest.Expect, inseamtest.At
