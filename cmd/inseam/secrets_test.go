package main

import (
	"errors"
	"maps"
	"path/filepath"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

func TestCredentialsComeFromFilesThenTheEnvironment(t *testing.T) {
	settings := []source.Setting{{Name: "region"}, {Name: "access-key", Secret: true, Required: true}, {Name: "password", Secret: true}}
	if _, err := gatherSecrets(t.Context(), settings, nil, true); !errors.Is(err, model.Invalid) {
		t.Errorf("without a required credential: %v", err)
	}
	file := filepath.Join(t.TempDir(), "password")
	inseamtest.WriteFile(t, file, "\uFEFF from a file \r\n")
	t.Setenv("INSEAM_SECRET_ACCESS_KEY", "from the environment")
	t.Setenv("INSEAM_SECRET_PASSWORD", "outranked")
	t.Setenv("INSEAM_SECRET_REGION", "no secret")
	got, err := gatherSecrets(t.Context(), settings, []string{"password=" + file}, true)
	if want := (map[string]string{"access-key": "from the environment", "password": " from a file "}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
