package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/minio/minio-go/v7/pkg/signer"

	"inseam/hostsync/remote"
	"inseam/storage/model"
)

var (
	// errNoKey is a 404 for an object, which a missing bucket gives too.
	errNoKey       = model.Conflict.Errorf("the object is no longer in the bucket")
	errUnsupported = model.Unavailable.Errorf("the store does not implement this request")
)

const maxAnswer = 32 << 20

type request struct {
	method string
	key    string // empty for the bucket itself
	query  url.Values
	header http.Header
	body   []byte
}

// fault is the body of an error. Its message is never shown: some stores
// repeat the key or the token there.
type fault struct{ Code, Region string }

// do returns a successful answer. From refusals it learns the bucket's region,
// and that the bucket needs the server's own keys.
func (h *host) do(ctx context.Context, r request) (*http.Response, error) {
	if err := remote.CheckPath(strings.TrimPrefix(r.key, h.prefix)); err != nil {
		return nil, err
	}
	for moved, rekeyed := false, false; ; {
		h.mu.Lock()
		region := h.region
		h.mu.Unlock()
		res, err := h.send(ctx, r, region)
		if err != nil || res.StatusCode/100 == 2 {
			return res, err
		}
		var f fault
		_ = xml.NewDecoder(io.LimitReader(res.Body, maxAnswer)).Decode(&f) // HEAD and proxies give none
		remote.Discard(res)
		switch right := cmp.Or(res.Header.Get("X-Amz-Bucket-Region"), f.Region); {
		case !moved && right != region && isName(right):
			moved = true
			h.mu.Lock()
			h.region = right
			h.mu.Unlock()
		case !rekeyed && needsOtherKeys(res, f.Code) && h.keys.renew(ctx):
			rekeyed = true
		default:
			return nil, h.refusal(r, res, f.Code)
		}
	}
}

func needsOtherKeys(res *http.Response, code string) bool {
	denied := res.StatusCode == http.StatusForbidden || res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusBadRequest
	return denied && !signed(res) || code == "ExpiredToken" || code == "InvalidAccessKeyId"
}

func signed(res *http.Response) bool { return res.Request.Header.Get("Authorization") != "" }

// call is do for a request that is answered in XML.
func (h *host) call(ctx context.Context, r request, answer any) error {
	res, err := h.do(ctx, r)
	if err != nil {
		return err
	}
	defer remote.Discard(res)
	if err := xml.NewDecoder(io.LimitReader(res.Body, maxAnswer)).Decode(answer); err != nil {
		return model.Unavailable.Errorf("the answer is cut short, or not from an S3 store: %w", err)
	}
	return nil
}

func (h *host) send(ctx context.Context, r request, region string) (*http.Response, error) {
	build := func() (*http.Request, error) { return h.sign(ctx, r, region) }
	if r.method == http.MethodGet || r.method == http.MethodHead {
		return h.SendFresh(ctx, build)
	}
	req, err := build()
	if err != nil {
		return nil, err
	}
	return h.SendOnce(req)
}

func (h *host) sign(ctx context.Context, r request, region string) (*http.Request, error) {
	key, err := h.keys.current(ctx)
	if err != nil {
		return nil, err
	}
	target := h.bucketURL(region) + "/" + s3utils.EncodePath(r.key)
	req, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, model.Invalid.Errorf("%w", errors.Unwrap(err))
	}
	req.URL.RawQuery = s3utils.QueryEncode(r.query)
	maps.Copy(req.Header, r.header)
	sum := sha256.Sum256(r.body)
	req.Header.Set("X-Amz-Content-Sha256", hex.EncodeToString(sum[:]))
	return signer.SignV4(*req, key.AccessKeyID, key.SecretAccessKey, key.SessionToken, region), nil
}

func (h *host) refusal(r request, res *http.Response, code string) error {
	switch code {
	case "NoSuchBucket":
		return model.Unavailable.Errorf("the store has no bucket %s", h.bucket)
	case "InvalidAccessKeyId":
		return model.Forbidden.Errorf("the store does not know the access key")
	case "SignatureDoesNotMatch":
		return model.Forbidden.Errorf("the store refused the secret key")
	case "ExpiredToken", "InvalidToken", "TokenRefreshRequired":
		return model.Forbidden.Errorf("the session token has expired or is wrong")
	case "RequestTimeTooSkewed":
		return model.Unavailable.Errorf("this machine's clock and the store's are too far apart")
	case "AuthorizationHeaderMalformed", "PermanentRedirect", "IllegalLocationConstraintException":
		return model.Unavailable.Errorf("the bucket is in another region; set the option region")
	case "InvalidObjectState":
		return model.Forbidden.Errorf("the object is archived, and has to be restored before it can be read")
	case "SecondLevelDomainForbidden", "PathStyleDomainForbidden":
		return model.Unavailable.Errorf("the store wants the bucket in its host name; set the option addressing to host")
	case "ConditionalRequestConflict":
		return model.Conflict.Errorf("the object is being changed by someone else")
	case "KeyTooLongError":
		return model.Invalid.Errorf("the path is longer than the 1,024 bytes of an S3 key")
	}
	switch {
	case res.StatusCode == http.StatusNotFound && r.key != "":
		return errNoKey
	case res.StatusCode == http.StatusNotFound:
		return model.Unavailable.Errorf("the server has no bucket %s, or is no S3 store (HTTP 404)", h.bucket)
	case res.StatusCode == http.StatusNotImplemented:
		return errUnsupported
	case res.StatusCode == http.StatusForbidden && !signed(res):
		return model.Forbidden.Errorf("the bucket is not public; give the secrets access_key and secret_key")
	case isName(code):
		err := remote.Refusal(res)
		return model.KindOf(err).Errorf("%w: %.60s", err, code)
	}
	return remote.Refusal(res)
}
