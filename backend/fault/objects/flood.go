package objects

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	authentication "k8s.io/api/authentication/v1"
	v1 "k8s.io/api/core/v1"
	flowcontrol "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

// A level's usual seats would take hundreds of requests to fill. So it is shrunk to
// about three seats and a dozen places in the client's queues, and a few slow
// requests, which cost no processor time, are a flood.
const (
	// noisyClient names the service account and its FlowSchema.
	noisyClient = "noisy-client"
	// savedLevel is the annotation in which a shrunk level keeps its former self.
	savedLevel = "playground.example/before-flood"

	floodQueueLength = 2
	floodCallers     = 24
	// seatTime is how long each request holds its seat, by sending its body late.
	seatTime = time.Second
	// refusedPause keeps the refusals to a few a second.
	refusedPause = 4 * time.Second
	// tokenRound is how often the client takes a new token.
	tokenRound = 30 * time.Minute
)

func (c *Cluster) flood() fault.Definition {
	accounts, schemas := c.api.CoreV1().ServiceAccounts(Namespace), c.api.FlowcontrolV1().FlowSchemas()
	return fault.Definition{
		FaultKind: wire.FaultKind{
			Name: "flood", Summary: "Shrinks one priority level to a few seats, and has a service account with no rights fill them and its queues until it gets 429s.",
			Options: []wire.FaultOption{{
				Name: "level", Help: "the priority level, of which the first serves your kubectl", Default: "global-default",
				Choices: []string{"global-default", "workload-low", "workload-high", "system", "node-high", "leader-election"},
			}},
		},
		Tell: func(f wire.Fault) string {
			return fmt.Sprintf("The service account %s floods the priority level %s, which is shrunk to a few seats.", noisyClient, f.Options["level"])
		},
		Inject: func(ctx context.Context, f wire.Fault) error {
			return each(ctx,
				creating(accounts, &v1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: noisyClient}}),
				creating(schemas, noisySchema(f.Options["level"])),
				func(ctx context.Context) error { return c.editLevel(ctx, f.Options["level"], shrink) },
			)
		},
		Run: func(ctx context.Context, _ wire.Fault) { wait.UntilWithContext(ctx, c.floodRound, time.Second) },
		Heal: func(ctx context.Context, f wire.Fault) error {
			if err := ignoreMissing(c.editLevel(ctx, f.Options["level"], unshrink)); err != nil {
				return err
			}
			return remove(ctx, noisyClient, schemas, accounts)
		},
		Repaired: func(ctx context.Context, _ wire.Fault) bool {
			return missing(accounts.Get(ctx, noisyClient, metav1.GetOptions{}))
		},
	}
}

// noisySchema comes just before the one for all service accounts.
func noisySchema(level string) *flowcontrol.FlowSchema {
	all := []string{"*"}
	return &flowcontrol.FlowSchema{ObjectMeta: metav1.ObjectMeta{Name: noisyClient}, Spec: flowcontrol.FlowSchemaSpec{
		MatchingPrecedence:         8999,
		PriorityLevelConfiguration: flowcontrol.PriorityLevelConfigurationReference{Name: level},
		DistinguisherMethod:        &flowcontrol.FlowDistinguisherMethod{Type: flowcontrol.FlowDistinguisherMethodByUserType},
		Rules: []flowcontrol.PolicyRulesWithSubjects{{
			Subjects:      []flowcontrol.Subject{{Kind: flowcontrol.SubjectKindServiceAccount, ServiceAccount: &flowcontrol.ServiceAccountSubject{Namespace: Namespace, Name: noisyClient}}},
			ResourceRules: []flowcontrol.ResourcePolicyRule{{Verbs: all, APIGroups: all, Resources: all, Namespaces: all, ClusterScope: true}},
		}},
	}}
}

func (c *Cluster) editLevel(ctx context.Context, name string, edit func(*flowcontrol.PriorityLevelConfiguration) error) error {
	levels := c.api.FlowcontrolV1().PriorityLevelConfigurations()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		level, err := levels.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			err = edit(level)
		}
		if err == nil {
			_, err = levels.Update(ctx, level, metav1.UpdateOptions{})
		}
		return err
	})
}

type formerLevel struct {
	Spec       flowcontrol.PriorityLevelConfigurationSpec `json:"spec"`
	AutoUpdate string                                     `json:"autoUpdate"`
}

func shrink(level *flowcontrol.PriorityLevelConfiguration) error {
	limited := level.Spec.Limited
	if limited == nil {
		return fmt.Errorf("the level %s is exempt from flow control", level.Name)
	}
	if !metav1.HasAnnotation(level.ObjectMeta, savedLevel) {
		former, err := json.Marshal(formerLevel{level.Spec, level.Annotations[flowcontrol.AutoUpdateAnnotationKey]})
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&level.ObjectMeta, savedLevel, string(former))
	}
	// The API server would otherwise put its own settings back within a minute.
	level.Annotations[flowcontrol.AutoUpdateAnnotationKey] = "false"
	limited.NominalConcurrencyShares, limited.LendablePercent, limited.BorrowingLimitPercent = new(int32(1)), new(int32(0)), new(int32(0))
	if queuing := limited.LimitResponse.Queuing; queuing != nil {
		queuing.QueueLengthLimit = floodQueueLength
	}
	return nil
}

func unshrink(level *flowcontrol.PriorityLevelConfiguration) error {
	var former formerLevel
	// Without a record that can be read, the level is the learner's.
	if json.Unmarshal([]byte(level.Annotations[savedLevel]), &former) == nil {
		level.Spec, level.Annotations[flowcontrol.AutoUpdateAnnotationKey] = former.Spec, former.AutoUpdate
		delete(level.Annotations, savedLevel)
	}
	return nil
}

// floodRound floods with one token.
func (c *Cluster) floodRound(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, tokenRound)
	defer cancel()
	token, err := c.api.CoreV1().ServiceAccounts(Namespace).CreateToken(ctx, noisyClient, &authentication.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return
	}
	config := rest.AnonymousClientConfig(c.config)
	config.BearerToken, config.UserAgent = token.Status.Token, noisyClient
	secure, err := rest.TLSConfigFor(config)
	if err != nil {
		return
	}
	// client-go's own transport would not wait for a 100 Continue.
	connection := &http.Transport{TLSClientConfig: secure, ForceAttemptHTTP2: true, MaxConnsPerHost: 1, ExpectContinueTimeout: time.Minute}
	defer connection.CloseIdleConnections()
	signed, err := rest.HTTPWrappersForConfig(config, connection)
	if err != nil {
		return
	}
	client := &http.Client{Transport: signed, Timeout: time.Minute}
	var callers sync.WaitGroup
	for range floodCallers {
		callers.Go(func() {
			for ctx.Err() == nil {
				switch c.askSlowly(ctx, client) {
				case http.StatusCreated:
				case http.StatusUnauthorized:
					cancel()
				default:
					sleep(ctx, refusedPause/2+rand.N(refusedPause)) //nolint:gosec // only spreads the calls
				}
			}
		})
	}
	callers.Wait()
}

// askSlowly asks who the client is, which anyone may, and returns the status or zero.
func (c *Cluster) askSlowly(ctx context.Context, client *http.Client) int {
	body := io.MultiReader(late{ctx}, strings.NewReader(`{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}`))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.config.Host+"/apis/authentication.k8s.io/v1/selfsubjectreviews", body)
	if err != nil {
		return 0
	}
	request.Header.Set("Content-Type", "application/json")
	// The body is then not begun before the request has its seat.
	request.Header.Set("Expect", "100-continue")
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

// late is an empty reader that takes seatTime.
type late struct{ ctx context.Context }

func (l late) Read([]byte) (int, error) {
	sleep(l.ctx, seatTime)
	return 0, io.EOF
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
