# Listen on the loopback ports given as arguments, and carry their connections over standard input and output.
# A frame is a connection's number, a length and that many bytes. Outward, a connection's first frame holds
# its port. An empty frame ends a direction.
use strict;
use IO::Select;
use IO::Socket::INET;

$SIG{PIPE} = 'IGNORE';
$| = 1;
my $waiting = IO::Select->new(\*STDIN);
my (%ports, %numbers, %sockets, $last, $received);
sub frame { print pack('N N/a*', @_) }

for my $port (@ARGV) {
    my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$port", Listen => 256) or die "$port: $!";
    $ports{$listener} = $port;
    $waiting->add($listener);
}
print '.';

while (1) {
    for my $handle ($waiting->can_read) {
        if ($ports{$handle}) {
            my $socket = $handle->accept or next;
            $sockets{$numbers{$socket} = ++$last} = $socket;
            $waiting->add($socket);
            frame($last, $ports{$handle});
        } elsif (my $number = $numbers{$handle}) {
            my $chunk = '';
            unless (sysread $handle, $chunk, 65536) { $waiting->remove($handle); delete $numbers{$handle} }
            frame($number, $chunk);
        } else {
            sysread(STDIN, $received, 65536, length $received) or exit;
            while (length $received >= 8 && length $received >= 8 + unpack('x4 N', $received)) {
                my ($number, $chunk) = unpack('N N/a*', $received);
                substr($received, 0, 8 + length $chunk, '');
                if (length $chunk) { $sockets{$number}->print($chunk) } else { shutdown(delete $sockets{$number}, 1) }
            }
        }
    }
}
