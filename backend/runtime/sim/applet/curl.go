package applet

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/shell"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

const curlFlags = "s|silent S|show-error f|fail k|insecure L|location i|include I|head v|verbose 4 N o|output: X|request: " +
	"H|header: d|data|data-raw|data-binary: u|user: A|user-agent: m|max-time: w|write-out: connect-timeout: cacert:"

const unresolved = "Could not resolve host: "

var curlVariable = regexp.MustCompile(`%\{\w+\}`)

func curl(c *call) {
	c.failure = 2
	c.need(1, "[-sSfkLiIv] [-o FILE] [-X METHOD] [-H HEADER] [-d DATA] [-m SEC] [-w FORMAT] [--cacert FILE] URL...")
	for _, variable := range curlVariable.FindAllString(c.value("w", ""), -1) {
		if variable != "%{http_code}" && variable != "%{time_total}" {
			c.unsupported("the variable " + variable)
		}
	}
	for _, address := range c.args {
		start := time.Now()
		status, code, message := c.transfer(address)
		if c.Check(); code != 0 && (!c.has("s") || c.has("S")) {
			c.Errorf("curl: (%d) %s\n", code, message)
			if host, unknown := strings.CutPrefix(message, unresolved); unknown {
				c.explainOutside(host)
			}
		}
		c.status = code
		c.printf("%s", strings.NewReplacer("%{http_code}", fmt.Sprintf("%03d", status),
			"%{time_total}", fmt.Sprintf("%f", time.Since(start).Seconds())).Replace(shell.Unescape(c.value("w", ""))))
	}
}

// transfer returns the HTTP status, and curl's code and message for a failure.
func (c *call) transfer(address string) (status, code int, message string) {
	method, body := http.MethodGet, strings.Join(c.flags["d"], "&")
	if c.has("I") {
		method = http.MethodHead
	} else if c.has("d") {
		method = http.MethodPost
	}
	if name, ok := strings.CutPrefix(body, "@"); ok {
		c.with(name, vfs.Reading, func(in proc.Stream) {
			data, _ := io.ReadAll(io.LimitReader(in, maxLine))
			body = string(data)
		})
	}
	request := c.request(c.value("X", method), address, body, c.value("A", "curl/8.0.0"), append([]string{"Accept: */*"}, c.flags["H"]...))
	if request == nil {
		return 0, 3, "URL rejected: Malformed input to a URL function"
	}
	if user, password, ok := strings.Cut(c.value("u", ""), ":"); ok {
		request.SetBasicAuth(user, password)
	}
	bundle := c.value("cacert", c.Getenv("CURL_CA_BUNDLE"))
	roots, err := c.FS.ReadFile(bundle, 1<<20)
	if err != nil && bundle != "" {
		return 0, 77, "error setting certificate file: " + bundle
	}
	client := c.client(roots, c.has("k"), c.duration(c.value("connect-timeout", "0")))
	if client.Timeout = c.duration(c.value("m", "0")); !c.has("L") {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	if c.has("v") {
		c.Errorf("> %s %s HTTP/1.1\n> Host: %s\n>\n", request.Method, request.URL.RequestURI(), request.Host)
	}
	start := time.Now()
	response, err := client.Do(request)
	if err != nil {
		code, message = curlError(err, request, time.Since(start))
		return 0, code, message
	}
	defer func() { _ = response.Body.Close() }()
	if status = response.StatusCode; c.has("v") {
		c.Errorf("< %s\n<\n", strings.ReplaceAll(strings.TrimSpace(headerText(response)), "\r\n", "\n< "))
	}
	if c.has("f") && status >= http.StatusBadRequest {
		return status, 22, fmt.Sprintf("The requested URL returned error: %d", status)
	}
	code, message = 23, "Failure writing output to destination"
	c.with(c.value("o", "-"), vfs.Replacing, func(out proc.Stream) {
		if c.has("i") || c.has("I") {
			_, _ = io.WriteString(out, headerText(response))
		}
		if _, err := io.Copy(out, response.Body); err == nil {
			code = 0
		} else if !errors.Is(err, syscall.ENOSPC) {
			code, message = curlError(err, request, time.Since(start))
		}
	})
	return status, code, message
}

func curlError(err error, request *http.Request, took time.Duration) (code int, message string) {
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
	)
	switch host := request.URL.Hostname(); {
	case errors.As(err, &lookup):
		return 6, unresolved + host
	case timedOut(err):
		return 28, fmt.Sprintf("Connection timed out after %d milliseconds", took.Milliseconds())
	case errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.EHOSTUNREACH):
		return 7, fmt.Sprintf("Failed to connect to %s port %s after %d ms: %s", host, portOf(request.URL), took.Milliseconds(), proc.Describe(err))
	case errors.As(err, &certificate):
		return 60, "SSL certificate problem: " + certificate.Err.Error()
	case errors.Is(err, io.EOF):
		return 52, "Empty reply from server"
	}
	return 56, "Recv failure: " + proc.Describe(cmp.Or(errors.Unwrap(err), err))
}
