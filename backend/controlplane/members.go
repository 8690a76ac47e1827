package controlplane

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"controlplane.example/playground/backend/wire"
)

// The methods here change the membership. The caller lets one happen at a time.

// PossibleMember returns the member that has, or could have, a name.
func PossibleMember(name string) (Component, error) {
	for _, member := range PossibleMembers() {
		if member.Name == name {
			return member, nil
		}
	}
	return Component{}, fmt.Errorf("%q cannot be a member; the names are etcd-1 to etcd-%d", name, wire.MaxEtcdMembers)
}

func (c Component) memberNumber() int { return slices.Index(PossibleMembers(), c) + 1 }

// Certify issues what a member and its node lack of their certificates.
func (p *Plane) Certify(member Component) error {
	return p.ensure(memberIdentity(member), nodeIdentity(member.Node))
}

// ParkManifest moves a component's manifest, if it has one, out of its node's sight.
func (p *Plane) ParkManifest(c Component) (parked string, _ error) {
	parked = p.parkingFor(filepath.Join(c.Node.Name, c.Program), ".yaml")
	err := os.Rename(p.ManifestFile(c), p.path(parked))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return parked, err
}

// ParkData moves the usual data directory of a member that does not run, if there
// is one.
func (p *Plane) ParkData(member Component) (parked string, _ error) {
	dir := member.usualDataDir()
	if _, err := os.Lstat(p.path(dir)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	parked = p.parkingFor(dir, "")
	return parked, os.Rename(p.path(dir), p.path(parked))
}

// parkingFor returns the first free name of NAME.old, NAME.old-2 and so on.
func (p *Plane) parkingFor(name, extension string) string {
	parked := name + ".old" + extension
	for n := 2; ; n++ {
		if _, err := os.Lstat(p.path(parked)); err != nil {
			return parked
		}
		parked = fmt.Sprintf("%s.old-%d%s", name, n, extension)
	}
}

// Admit gives a member a place, and a manifest with which it joins peers, among
// whom it must be.
func (p *Plane) Admit(member Component, peers []Component, learner bool) error {
	next := *p.layout.Load()
	if learner && !slices.Contains(next.Members, member.memberNumber()) {
		next.Learners = with(next.Learners, member.memberNumber())
	}
	next.Nodes, next.Members = with(next.Nodes, member.memberNumber()), with(next.Members, member.memberNumber())
	manifest, err := member.manifest(p.Ports, cluster{peers, "existing"})
	if err == nil {
		err = p.setLayout(&next)
	}
	if err != nil {
		return err
	}
	return save(p.ManifestFile(member), manifest)
}

// Learners lists the members that were admitted as learners under a new name, and
// are not yet known to be promoted. A replacement is not one: clients list it already.
func (p *Plane) Learners() (learners []Component) {
	for _, number := range p.layout.Load().Learners {
		learners = append(learners, member(number))
	}
	return learners
}

// Promoted records that a learner has a vote.
func (p *Plane) Promoted(member Component) error {
	next := *p.layout.Load()
	next.Learners = without(next.Learners, member.memberNumber())
	return p.setLayout(&next)
}

// Dismiss takes a member's place away. Its node stays.
func (p *Plane) Dismiss(member Component) error {
	next := *p.layout.Load()
	next.Members = without(next.Members, member.memberNumber())
	next.Learners = without(next.Learners, member.memberNumber())
	if len(next.Members) == len(next.Learners) {
		return errors.New(member.Name + " is the only member with a vote")
	}
	return p.setLayout(&next)
}

func (p *Plane) setLayout(l *layout) error {
	err := save(p.path(layoutFile), encode(l))
	if err == nil {
		p.layout.Store(l)
	}
	return err
}

// FollowMembers gives the present members to each API server whose --etcd-servers
// is still the list from before. It returns those it changed, and those whose
// manifests have a list of the learner's own or cannot be read.
func (p *Plane) FollowMembers(before []string) (changed, left []string) {
	const flag = "etcd-servers"
	now := strings.Join(p.EtcdURLs(), ",")
	for _, server := range p.Copies(wire.ComponentAPIServer) {
		switch found, _ := p.Flag(server, flag); {
		case found == now:
		case found == strings.Join(before, ",") && p.SetFlags(server, map[string]string{flag: now}) == nil:
			changed = append(changed, server.Name)
		default:
			left = append(left, server.Name)
		}
	}
	return changed, left
}
