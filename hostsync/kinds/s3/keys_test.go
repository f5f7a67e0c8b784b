package s3

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

// TestMain keeps the tests from the account's AWS credentials and from the
// instance's metadata service. Besides, their Wire dials nothing but loopback.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	os.Exit(m.Run())
}

// private is a bucket whose one object is named after the key that asks.
func private(t *testing.T, expired *string) source.Config {
	cfg := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch key := regexp.MustCompile(`Credential=(\w+)`).FindStringSubmatch(r.Header.Get("Authorization")); {
		case key == nil:
			w.WriteHeader(http.StatusForbidden)
		case key[1] == *expired:
			http.Error(w, "<Error><Code>ExpiredToken</Code></Error>", http.StatusBadRequest)
		default:
			_, _ = io.WriteString(w, listing("", key[1]))
		}
	})
	cfg.Secrets, cfg.Trusted = nil, true
	return cfg
}

func signsWith(t *testing.T, src source.Source, key string) {
	t.Helper()
	if entries, err := sourcetest.Walk(t.Context(), src); entries[key].Path == "" {
		t.Errorf("listed %v (%v), want the key %s", entries, err, key)
	}
}

// metadataService stands in for an instance's, and gives a new key each time.
func metadataService(t *testing.T) *atomic.Int32 {
	var given atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/latest/api/token":
			_, _ = io.WriteString(w, "session")
		case r.Header.Get("X-Aws-Ec2-Metadata-Token") != "session":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/"):
			_, _ = io.WriteString(w, "reader")
		default:
			_, _ = fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":"ROLE%d","SecretAccessKey":"s","Token":"t","Expiration":%q}`,
				given.Add(1), time.Now().Add(time.Hour).Format(time.RFC3339))
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "")
	return &given
}

func TestAnAdminsHostFindsTheServersCredentialsInOrder(t *testing.T) {
	metadataService(t)
	signsWith(t, sourcetest.Open(t, Kind, private(t, new(""))), "ROLE1")

	file := filepath.Join(t.TempDir(), "credentials")
	const profile = "[%s]\naws_access_key_id = %s\naws_secret_access_key = s\n"
	sourcetest.Must(t, os.WriteFile(file, fmt.Appendf(nil, profile+profile, "default", "FILE", "work", "WORK"), 0o600))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	signsWith(t, sourcetest.Open(t, Kind, private(t, new(""))), "FILE")

	t.Setenv("AWS_ACCESS_KEY_ID", "VARIABLE")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	cfg := private(t, new(""))
	signsWith(t, sourcetest.Open(t, Kind, cfg), "VARIABLE")

	cfg.Options["profile"] = "work"
	signsWith(t, sourcetest.Open(t, Kind, cfg), "WORK")
	cfg.Options["profile"] = "absent"
	sourcetest.Refused(t, Kind, cfg, model.Forbidden, "profile absent gives no keys")

	cfg.Trusted = false
	sourcetest.Refused(t, Kind, cfg, model.Forbidden, "server admin")
	cfg.Options["profile"] = ""
	sourcetest.Refused(t, Kind, cfg, model.Forbidden, "not public")
}

func TestARolesKeyIsKeptUntilItExpires(t *testing.T) {
	metadataService(t)
	expired := new("")
	src := sourcetest.Open(t, Kind, private(t, expired))
	signsWith(t, src, "ROLE1")
	signsWith(t, src, "ROLE1")
	*expired = "ROLE1"
	signsWith(t, src, "ROLE2")
}

func TestNoRoleIsAskedForWithoutNeed(t *testing.T) {
	given := metadataService(t)
	public := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, listing("", "unsigned")) })
	public.Secrets, public.Trusted = nil, true
	signsWith(t, sourcetest.Open(t, Kind, public), "unsigned")

	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	sourcetest.Refused(t, Kind, private(t, new("")), model.Forbidden, "not public")
	if given.Load() != 0 {
		t.Errorf("%d keys were asked for", given.Load())
	}

	t.Setenv("AWS_EC2_METADATA_DISABLED", "")
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", "")
	if providers := roles(false); providers != nil { // which asks nothing
		t.Errorf("a store other than Amazon's gets %v", providers)
	}
}
