package sandbox

func (s *sandbox) startEtcdView() error { return nil }
