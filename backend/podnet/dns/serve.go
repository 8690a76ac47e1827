package dns

import (
	"net"
	"time"

	"github.com/miekg/dns"

	"controlplane.example/playground/backend/podnet/service"
)

// idle is how long a client may keep a quiet connection.
const idle = 10 * time.Second

// Serve answers the queries on one TCP connection or UDP flow, and closes it.
func Serve(conn net.Conn, table func() *service.Table) {
	defer conn.Close()
	framed := &dns.Conn{Conn: conn, UDPSize: dns.DefaultMsgSize}
	_, udp := conn.LocalAddr().(*net.UDPAddr)
	if udp {
		framed.Conn = datagrams{Conn: conn}
	}
	for conn.SetDeadline(time.Now().Add(idle)) == nil {
		query, err := framed.ReadMsg()
		if err != nil {
			return
		}
		reply, size := Answer(table(), query), dns.MinMsgSize
		if options := query.IsEdns0(); options != nil {
			size = int(options.UDPSize())
			reply.SetEdns0(dns.DefaultMsgSize, false)
		}
		if udp {
			reply.Truncate(size)
		}
		if framed.WriteMsg(reply) != nil {
			return
		}
	}
}

// datagrams is a [net.PacketConn], by which the library knows to expect no length
// before each message.
type datagrams struct{ net.Conn }

func (d datagrams) ReadFrom(p []byte) (int, net.Addr, error) {
	n, err := d.Read(p)
	return n, d.RemoteAddr(), err
}

func (d datagrams) WriteTo(p []byte, _ net.Addr) (int, error) { return d.Write(p) }
