package apiserver

import (
	"context"
	"net/http"
	"strings"
	"time"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/util/flowcontrol"
	"k8s.io/apiserver/pkg/util/flowcontrol/fairqueuing"
	flowrequest "k8s.io/apiserver/pkg/util/flowcontrol/request"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

type tappedAuthenticator struct{ authenticator.Request }

func (t tappedAuthenticator) AuthenticateRequest(r *http.Request) (*authenticator.Response, bool, error) {
	w := writeFrom(r.Context())
	if w == nil {
		return t.Request.AuthenticateRequest(r)
	}
	e := wire.Event{Stage: wire.StageAuthenticate, Time: time.Now(), Outcome: wire.OutcomeRefused}
	w.update(func(request *tap.Request) { request.ID = audit.GetAuditIDTruncated(r.Context()) })
	found, ok, err := t.Request.AuthenticateRequest(r)
	if err != nil {
		e.Message = err.Error()
	} else if ok {
		e.Outcome, e.User = wire.OutcomeOK, w.actAs(found.User)
	}
	w.pass(e)
	return found, ok, err
}

// actAs makes u the request's user, and returns it if that is news.
func (w *write) actAs(u user.Info) (news *wire.User) {
	w.update(func(r *tap.Request) {
		if r.User != u.GetName() {
			r.User = u.GetName()
			news = &wire.User{Name: u.GetName(), Groups: u.GetGroups()}
		}
	})
	return news
}

type tappedFlowControl struct{ flowcontrol.Interface }

type classified = func(*flowcontrolv1.FlowSchema, *flowcontrolv1.PriorityLevelConfiguration, string)

func (t tappedFlowControl) Handle(ctx context.Context, digest flowcontrol.RequestDigest, note classified,
	estimate func() flowrequest.WorkEstimate, queued fairqueuing.QueueNoteFn, execute func(),
) {
	w := writeFrom(ctx)
	if w == nil {
		t.Interface.Handle(ctx, digest, note, estimate, queued, execute)
		return
	}
	e := wire.Event{Stage: wire.StageFlowControl, Time: time.Now(), Outcome: wire.OutcomeRefused}
	t.Interface.Handle(ctx, digest, func(schema *flowcontrolv1.FlowSchema, level *flowcontrolv1.PriorityLevelConfiguration, flow string) {
		e.Flow = &wire.Flow{Schema: schema.Name, Level: level.Name}
		note(schema, level, flow)
	}, estimate, queued, func() {
		e.Outcome = wire.OutcomeOK
		w.pass(e)
		execute()
	})
	if e.Outcome == wire.OutcomeRefused {
		w.pass(e)
	}
}

type tappedAuthorizer struct {
	authorizer.Authorizer
	rules authorizer.RuleResolver
}

func (t tappedAuthorizer) Authorize(ctx context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
	start := time.Now()
	decision, reason, err := t.Authorizer.Authorize(ctx, a)
	// Other verbs are the checks that allow impersonation.
	if w := writeFrom(ctx); w != nil && a.GetVerb() == w.verb {
		e := wire.Event{Stage: wire.StageAuthorize, Time: start, Outcome: wire.OutcomeRefused, User: w.actAs(a.GetUser())}
		if decision == authorizer.DecisionAllow {
			e.Outcome, e.Message = wire.OutcomeOK, reason
		}
		switch {
		case decision != authorizer.DecisionAllow:
			e.Rule = neededRule(a)
		case strings.HasPrefix(reason, "RBAC:") && a.GetResource() != "leases":
			e.Rule = allowingRule(ctx, t.rules, a)
		}
		w.pass(e)
	}
	return decision, reason, err
}
