package s3

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"inseam/hostsync/guard"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// lookupTimeout bounds each request for a role's keys.
const lookupTimeout = 5 * time.Second

// keys are what requests are signed with: the host's secrets or, for an admin's
// host that has none, the AWS credentials of the account that we run as. Those
// are looked for only once an unsigned request is refused, so that a public
// bucket is never sent them.
type keys struct {
	given credentials.Value
	// own is nil where the account's credentials may not be used.
	own     *credentials.Credentials
	profile string
	client  *http.Client
	useOwn  atomic.Bool
}

func newKeys(cfg source.Config, atAmazon bool) (*keys, error) {
	secret := func(name string) string { return strings.TrimSpace(cfg.Secrets[name]) }
	k := &keys{
		given:   credentials.Value{AccessKeyID: secret("access_key"), SecretAccessKey: secret("secret_key"), SessionToken: secret("session_token")},
		profile: cfg.Options["profile"],
		client:  roleClient(cfg),
	}
	switch given := k.given.AccessKeyID != ""; {
	case given != (k.given.SecretAccessKey != ""):
		return nil, model.Invalid.Errorf("give both of the secrets access_key and secret_key")
	case k.profile != "" && !cfg.Trusted:
		return nil, model.Forbidden.Errorf("only a host that a server admin adds may use the server's AWS profiles; give the secrets access_key and secret_key")
	case k.profile != "" && given:
		return nil, model.Invalid.Errorf("give either the option profile or the secrets access_key and secret_key")
	case k.profile != "":
		k.own = credentials.NewFileAWSCredentials("", k.profile)
		k.useOwn.Store(true)
	case cfg.Trusted && !given:
		k.own = credentials.NewChainCredentials(append([]credentials.Provider{new(credentials.EnvAWS), new(credentials.FileAWSCredentials)}, roles(atAmazon)...))
	}
	return k, nil
}

// roles returns the provider of a pod's, container's or instance's role, or none.
// Such keys are good at Amazon only, so they go to another store only where the
// environment names a metadata service of its own.
func roles(atAmazon bool) []credentials.Provider {
	service := strings.TrimRight(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
	inContainer := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	switch {
	case inContainer && atAmazon:
		return []credentials.Provider{new(credentials.IAM)}
	case inContainer || strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") || !atAmazon && service == "":
		return nil
	}
	return []credentials.Provider{&credentials.IAM{Endpoint: service}}
}

// roleClient reaches metadata services, which speak plain HTTP, without a proxy.
func roleClient(cfg source.Config) *http.Client {
	return &http.Client{Timeout: lookupTimeout, Transport: &http.Transport{
		DialContext:       cfg.Dial,
		DisableKeepAlives: true,
		Proxy: func(req *http.Request) (*url.URL, error) {
			if req.URL.Scheme != "https" {
				return nil, nil
			}
			return guard.Proxy("https", net.JoinHostPort(req.URL.Hostname(), "443"))
		},
	}}
}

// current returns the keys for the next request, which are empty for an unsigned one.
func (k *keys) current(ctx context.Context) (credentials.Value, error) {
	if !k.useOwn.Load() {
		return k.given, nil
	}
	key := k.lookUp(ctx)
	if key.AccessKeyID == "" && k.profile != "" {
		return key, model.Forbidden.Errorf("the AWS profile %s gives no keys; check it with `aws sts get-caller-identity --profile %[1]s` as the server's account", k.profile)
	}
	return key, nil
}

// renew looks for the account's credentials afresh, and reports whether it has any.
func (k *keys) renew(ctx context.Context) bool {
	if k.own == nil {
		return false
	}
	k.own.Expire()
	found := k.lookUp(ctx).AccessKeyID != ""
	k.useOwn.Store(found || k.profile != "")
	return found
}

// lookUp drops the provider's error, which may quote a line of the credentials file.
func (k *keys) lookUp(ctx context.Context) credentials.Value {
	key, _ := k.own.GetWithContext(&credentials.CredContext{Client: k.client, Context: ctx})
	return key
}
