package sandbox

func (s *sandbox) startRepairTools() error { return nil }
