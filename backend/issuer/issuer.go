// Package issuer is a small OpenID Connect issuer. It serves what an API server
// needs to check a token, and signs one for whoever it is told to: there is no
// login and no password.
package issuer

import (
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	jose "gopkg.in/go-jose/go-jose.v2"
	"gopkg.in/go-jose/go-jose.v2/jwt"
	"k8s.io/client-go/util/keyutil"

	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// ClientID is the audience of every token.
const ClientID = "kubernetes"

const (
	keyID   = "playground"
	keyBits = 2048
	longest = 365 * 24 * time.Hour
)

// Issuer is safe for concurrent use.
type Issuer struct {
	URL string
	// KeyFile is made at first use. RS256 is the API server's only default.
	KeyFile string

	making sync.Mutex
}

func (i *Issuer) key() (*rsa.PrivateKey, error) {
	i.making.Lock()
	defer i.making.Unlock()
	text, err := os.ReadFile(i.KeyFile)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = i.makeKey()
	}
	if err != nil {
		return nil, err
	}
	found, _ := keyutil.ParsePrivateKeyPEM(text)
	if key, ok := found.(*rsa.PrivateKey); ok {
		return key, nil
	}
	return nil, fmt.Errorf("%s holds no RSA key; remove it to have a new one made", i.KeyFile)
}

func (i *Issuer) makeKey() ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return nil, err
	}
	text, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	return text, renameio.WriteFile(i.KeyFile, text, 0o600, renameio.WithTempDir(filepath.Dir(i.KeyFile)))
}

// Handler serves the discovery document and the public key.
func (i *Issuer) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		stream.Reply(w, http.StatusOK, map[string]any{
			"issuer": i.URL, "jwks_uri": i.URL + "/keys", "response_types_supported": []string{"id_token"},
			"subject_types_supported": []string{"public"}, "id_token_signing_alg_values_supported": []jose.SignatureAlgorithm{jose.RS256},
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		key, err := i.key()
		if err != nil {
			stream.Fail(w, http.StatusInternalServerError, "%v", err)
			return
		}
		stream.Reply(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), KeyID: keyID, Algorithm: string(jose.RS256), Use: "sig"}}})
	})
	return mux
}

// Token signs an ID token with the claims sub and groups. A negative lifetime gives
// one that has expired.
func (i *Issuer) Token(login wire.Login, now time.Time) (string, error) {
	if login.User == "" {
		return "", errors.New("a token needs a user")
	}
	if most := int(longest.Seconds()); login.Seconds > most || login.Seconds < -most {
		return "", errors.New("a token lasts a year at most")
	}
	key, err := i.key()
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: key, KeyID: keyID}}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(jwt.Claims{
		Issuer: i.URL, Subject: login.User, Audience: jwt.Audience{ClientID},
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(time.Duration(login.Seconds) * time.Second)),
	}).Claims(map[string]any{"groups": append([]string{}, login.Groups...)}).CompactSerialize()
}
