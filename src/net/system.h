/* The system's socket headers, for the code that also builds on Windows and macOS. */
#ifndef LOD_NET_SYSTEM_H
#define LOD_NET_SYSTEM_H

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>

#include <afunix.h>
#else
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#endif

#endif
