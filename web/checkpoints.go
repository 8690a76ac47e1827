package web

import "controlplane.example/playground/backend/wire"

// checkpoint is a stage of a request as the diagram names and explains it.
type checkpoint struct {
	stage    wire.Stage
	name     string
	question string
}

var checkpoints = []checkpoint{
	{wire.StageAuthenticate, "Authentication", "Who is asking?"},
	{wire.StageFlowControl, "Flow control", "Is there room?"},
	{wire.StageAuthorize, "Authorization", "May they?"},
	{wire.StageMutate, "Mutating admission", "Any changes?"},
	{wire.StageValidate, "Validation", "Well formed?"},
	{wire.StageAdmit, "Validating admission", "Within policy?"},
}
