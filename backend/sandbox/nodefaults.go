package sandbox

import "controlplane.example/playground/backend/fault"

func (s *sandbox) nodeFaults() []fault.Definition { return nil }
