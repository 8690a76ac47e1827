package sandbox

func (s *sandbox) startSignals() error { return nil }
