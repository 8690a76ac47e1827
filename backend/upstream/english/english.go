// Package english keeps kubectl from loading its translations, which every process of this
// binary would otherwise compress and unpack as it starts, for a third of its start-up time.
//
// Go initialises it before kubectl's commands, because its path sorts first.
package english

import "k8s.io/kubectl/pkg/util/i18n"

func init() { _ = i18n.SetLoadTranslationsFunc(func() error { return nil }) }
