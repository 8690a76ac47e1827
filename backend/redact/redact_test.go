package redact

import (
	"encoding/base64"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
	"time"
)

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestTextLosesCredentialsAndNothingElse(t *testing.T) {
	const (
		value = `hunter "2" <&>`
		key   = "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIOnlyAFewBytesOfIt\n-----END EC PRIVATE KEY-----"
		jwt   = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln"
	)
	wrapped := b64(strings.Repeat("padding ", 10) + key)
	r := New([]string{value + "\n", "true", "first line of a file\nsecond line of a file", "\x00\xff\x01\xfe\x02\xfd"}, map[string]string{"/home/me": "~", "/home/me/data": "$DATA"})
	for text, want := range map[string]string{
		"it is " + value + ".":                          "it is #.",
		`exec: "hunter \"2\" <&>": not found`:           `exec: "#": not found`,
		`{"a":"hunter \"2\" \u003c\u0026\u003e"}`:       `{"a":"#"}`,
		"/?q=hunter+%222%22+%3C%26%3E":                  "/?q=#",
		hex.EncodeToString([]byte(value)):               "#",
		"a " + b64(value) + " b":                        "a # b",
		b64("u:" + value):                               "#",
		"key-x" + b64(value):                            "#",
		b64(b64(value)):                                 "#",
		b64("\x00\xff\x01\xfe\x02\xfd"):                 "#",
		"  second line of a file!":                      "  #!",
		"a\n" + key + "\nb":                             "a\n#\nb",
		"cut " + key[:50]:                               "cut #",
		"k: " + b64(key):                                "k: #",
		wrapped[:76] + "\n" + wrapped[76:]:              "#",
		"got " + jwt + " back":                          "got # back",
		b64(jwt):                                        "#",
		"Authorization: Bearer 0123456789abcdef":        "Authorization: Bearer #",
		"postgres://me:pw@db/x":                         "postgres://me:#@db/x",
		"user:\n  token: abc\n  name: me":               "user:\n  token: #\n  name: me",
		`{"password":"a b","user":"me"}`:                `{"password":#,"user":"me"}`,
		"run --token=abc DB_PASSWORD='a b' --v=2":       "run --token=# DB_PASSWORD=# --v=2",
		"join abcdef.0123456789abcdef":                  "join #",
		"http://class/seat/ABCDEFGHIJKLMNOPQRSTUVW234":  "http://class/seat/#",
		"open /home/me/data/x and /home/me/y: no space": "open $DATA/x and ~/y: no space",
	} {
		if got, want := r.Text(text), strings.ReplaceAll(want, "#", Withheld); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		"ready: true", `secret "db" not found`, "failed to fetch token: connection refused", "/registry/secrets/default/db-password",
		"https://10.0.0.1:6443/api", "--service-account-key-file=pki/sa.key", b64("nothing to see in this text"),
		"0b9c7e2a-51f4-4c1e-9d55-3f8a6b7c1d20", "system:serviceaccount:kube-system:token-cleaner", `{"secret":{"secretName":"db"}}`,
	} {
		if got := r.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestValueReachesEveryStringAndChangesNoOriginal(t *testing.T) {
	type stage string
	type message struct {
		Stage stage
		Time  time.Time
		Next  *message
		List  []string
		Map   map[string]string
		Any   any
	}
	now := time.Now()
	build := func(text, password string) message {
		return message{"canary", now, &message{List: []string{text}}, []string{text}, map[string]string{text: text}, map[string]any{"db-password": password, "list": []any{text, 1.0}}}
	}
	original := build("canary", "x")
	redacted := original
	New([]string{"canary"}, nil).Value(&redacted)
	if !reflect.DeepEqual(redacted, build(Withheld, Withheld)) || !reflect.DeepEqual(original, build("canary", "x")) {
		t.Errorf("%+v became %+v", original, redacted)
	}
}
