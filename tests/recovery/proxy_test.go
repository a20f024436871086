package recovery_test

import (
	"bytes"
	"encoding/binary"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
)

// proxy forwards an activator's unencrypted connections to the test's server, and injects faults.
type proxy struct {
	listener net.Listener
	// freezeAfter, if set, is a procedure's name. The proxy freezes once it has forwarded a request that contains it.
	freezeAfter atomic.Pointer[string]

	mutex       sync.Mutex
	connections []*proxiedConnection
	thawed      chan struct{} // Nil unless the proxy is frozen.
}

type proxiedConnection struct {
	client, server     net.Conn
	isSilent, isClosed atomic.Bool
	writeError         atomic.Pointer[[]byte]
}

func startProxy(t *testing.T, serverAddress string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &proxy{listener: listener}
	t.Cleanup(p.close)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", serverAddress)
			if err != nil {
				_ = client.Close()
				continue
			}
			connection := &proxiedConnection{client: client, server: server}
			p.mutex.Lock()
			p.connections = append(p.connections, connection)
			p.mutex.Unlock()
			go p.forward(connection, client, server)
			go p.forward(connection, server, client)
		}
	}()
	return p
}

func (p *proxy) forward(connection *proxiedConnection, source, target net.Conn) {
	for buffer := make([]byte, 64<<10); ; {
		size, err := source.Read(buffer)
		p.waitUntilThawed()
		data, isRequest := buffer[:size], source == connection.client
		switch {
		case err != nil:
			connection.isClosed.Store(true)
			if !connection.isSilent.Load() {
				_ = target.Close()
			}
			return
		case connection.isSilent.Load():
		case isRequest && connection.writeError.Load() != nil && isWriteRequest(data):
			_, _ = source.Write(*connection.writeError.Load())
		default:
			if name := p.freezeAfter.Load(); isRequest && name != nil && bytes.Contains(data, encodeUTF16(*name)) && p.freezeAfter.CompareAndSwap(name, nil) {
				p.freeze()
			}
			_, _ = target.Write(data)
		}
	}
}

func (p *proxy) getConnections() []*proxiedConnection {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.connections)
}

// silenceConnections has the open connections discard everything, a close included. New connections work.
func (p *proxy) silenceConnections() {
	for _, connection := range p.getConnections() {
		connection.isSilent.Store(true)
	}
}

// refuseWrites has the open connections answer writes with an error, and returns them. New connections work.
func (p *proxy) refuseWrites(errorNumber uint32, message string) []*proxiedConnection {
	connections := p.getConnections()
	for _, connection := range connections {
		connection.writeError.Store(new(encodeErrorReply(errorNumber, message)))
	}
	return connections
}

// freeze holds back all traffic until thaw. To the server, the activator's process has then stopped.
func (p *proxy) freeze() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.thawed = make(chan struct{})
}

func (p *proxy) thaw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.thawed != nil {
		close(p.thawed)
		p.thawed = nil
	}
}

func (p *proxy) getThawed() chan struct{} {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.thawed
}

func (p *proxy) isFrozen() bool { return p.getThawed() != nil }

func (p *proxy) waitUntilThawed() {
	if thawed := p.getThawed(); thawed != nil {
		<-thawed
	}
}

func (p *proxy) close() {
	_ = p.listener.Close()
	p.thaw()
	for _, connection := range p.getConnections() {
		_, _ = connection.client.Close(), connection.server.Close()
	}
}

func isWriteRequest(packet []byte) bool {
	const procedureCall = 3
	return packet[0] == procedureCall && !slices.ContainsFunc([]string{"_ListReadyQueues", "_CheckRequest"},
		func(name string) bool { return bytes.Contains(packet, encodeUTF16(name)) })
}

func encodeUTF16(text string) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return encoded
}

// encodeErrorReply returns a TDS packet with an ERROR token of severity 16, and a DONE token.
func encodeErrorReply(errorNumber uint32, message string) []byte {
	order := binary.LittleEndian
	body := order.AppendUint16(append(order.AppendUint32(nil, errorNumber), 1, 16), uint16(len(message)))
	body = slices.Concat(body, encodeUTF16(message), make([]byte, 6))
	tokens := slices.Concat(order.AppendUint16([]byte{0xAA}, uint16(len(body))), body, []byte{0xFD, 2}, make([]byte, 11))
	return slices.Concat(binary.BigEndian.AppendUint16([]byte{4, 1}, uint16(8+len(tokens))), []byte{0, 0, 1, 0}, tokens)
}
