package main

import (
	"context"
	"encoding/json"

	"inseam/api/control"
	"inseam/storage/model"
)

// mostPerCall is the largest page of list and grep.
const mostPerCall = 1000

func callTool[Out any](ctx context.Context, a *app, name string, in any) (out Out, err error) {
	result, err := control.Tool.Do(ctx, a.client, control.ToolCall{As: a.as, Name: name, Arguments: in})
	if err != nil {
		return out, err
	}
	return out, json.Unmarshal(result, &out)
}

// pages calls fetch until it has no more or has given limit items, 0 being no
// limit. With --json it then prints all, which fetch has filled.
func (a *app) pages(limit int, all any, fetch func(limit int) (count int, more bool, err error)) error {
	if limit < 0 {
		return model.Invalid.Errorf("--limit cannot be negative")
	}
	for total, more := 0, true; more && (limit == 0 || total < limit); {
		size := mostPerCall
		if limit > 0 {
			size = min(size, limit-total)
		}
		count, again, err := fetch(size)
		if err != nil {
			return err
		}
		total, more = total+count, again
	}
	return a.print(all, func(*page) {})
}
