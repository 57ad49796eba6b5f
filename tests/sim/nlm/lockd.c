// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/nlm/lockd.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/lock/nlm/link.h"

#define OWNERS 16 /* the first is the rival */
#define PEERS 16
#define LAST_FRAGMENT 0x80000000U
#define REPLY_HEADER_WORDS 7

struct request {
	uint32_t procedure;
	uint32_t svid;
	uint64_t first;
	uint64_t last;
	char type;
	bool reclaim;
};

struct reply {
	uint32_t words[REPLY_HEADER_WORDS + 600];
	size_t count;
};

struct lockd lockd;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t svids[OWNERS];
static char held[OWNERS][LOCKD_BYTES];
static struct pollfd peers[PEERS]; /* the first listens */
static unsigned int port;
static pthread_t thread;
static atomic_bool stopping;

int __wrap_nfs3_service_locate(struct nfs3_service *service); /* NOLINT */
int __wrap_nfs3_service_locate(struct nfs3_service *service) /* NOLINT */
{
	bool absent = lockd.absent || (lockd.lacks_statd &&
				       service->config.program == NSM_PROGRAM);
	const char *silent = lockd.silent_address;

	if (silent && !strcmp(silent, service->config.server))
		return nfs_fail(-ETIMEDOUT, "no answer");
	service->config.server = "127.0.0.1";
	if (service->config.program == NSM_PROGRAM && lockd.statd_timeouts) {
		lockd.statd_timeouts--;
		return nfs_fail(-ETIMEDOUT, "no answer");
	}
	service->config.port = port;
	return absent ? nfs_fail(-ECONNREFUSED, "not registered") : 0;
}

static uint32_t word(XDR *xdrs)
{
	uint32_t value;

	if (!xdr_uint32_t(xdrs, &value))
		abort();
	return value;
}

static uint64_t hyper(XDR *xdrs)
{
	uint64_t high = word(xdrs);

	return high << 32 | word(xdrs);
}

static void skip_bytes(XDR *xdrs)
{
	for (uint32_t left = howmany(word(xdrs), 4); left; left--)
		word(xdrs);
}

static void parse(XDR *xdrs, struct request *request)
{
	bool locks = request->procedure != NLM_TEST &&
		     request->procedure != NLM_UNLOCK;
	uint64_t offset, length;

	skip_bytes(xdrs);
	if (locks && word(xdrs))
		abort(); /* nobody would hear of the grant */
	request->type = '-';
	if (request->procedure != NLM_UNLOCK)
		request->type = word(xdrs) ? 'w' : 'r';
	for (int i = 0; i < 3; i++)
		skip_bytes(xdrs);
	request->svid = word(xdrs);
	offset = hyper(xdrs);
	length = hyper(xdrs);
	request->first = MIN(offset, LOCKD_BYTES - 1);
	request->last =
		MIN(length ? offset + length - 1 : UINT64_MAX, LOCKD_BYTES - 1);
	request->reclaim = locks && word(xdrs);
}

static size_t owner_of(uint32_t svid)
{
	size_t i = 1;

	while (svids[i] && svids[i] != svid)
		if (++i == OWNERS)
			abort();
	svids[i] = svid;
	return i;
}

static void put(struct reply *reply, uint32_t value)
{
	reply->words[reply->count++] = htonl(value);
}

/* Returns whether it has answered. */
static bool deny(const struct request *request, struct reply *reply)
{
	bool tests = request->procedure == NLM_TEST;
	bool shares = request->type == 'r' || (tests && lockd.blind);
	size_t owner = owner_of(request->svid);

	for (size_t i = 0; i < OWNERS; i++) {
		for (size_t at = request->first; at <= request->last; at++) {
			const uint32_t holder[] = {
				held[i][at] == 'w', 1, 0, 0, at, 0, 1
			};

			if (i == owner || held[i][at] == '-' ||
			    (shares && held[i][at] == 'r'))
				continue;
			put(reply, NLM_DENIED);
			for (size_t j = 0; tests && j < 7; j++)
				put(reply, holder[j]);
			return true;
		}
	}
	return false;
}

static void run(const struct request *request, struct reply *reply)
{
	put(reply, 0); /* the cookie */
	lockd.svid = request->svid;
	if ((request->type == 'w' && lockd.read_only) ||
	    (request->type == '-' && lockd.refuses_unlocks)) {
		lockd.refusals++;
		put(reply, NLM_FAILED);
	} else if (request->procedure == NLM_LOCK && lockd.cannot_monitor) {
		put(reply, NLM_DENIED_NOLOCKS);
	} else if (request->reclaim != lockd.in_grace) {
		put(reply, NLM_DENIED_GRACE_PERIOD);
	} else if (request->type == '-' || !deny(request, reply)) {
		if (request->procedure != NLM_TEST)
			memset(held[owner_of(request->svid)] + request->first,
			       request->type,
			       request->last - request->first + 1);
		put(reply, NLM_GRANTED);
	}
}

/* Returns whether to send the reply. */
static bool meet_fate(struct reply *reply)
{
	enum lockd_fate fate = lockd.fate;

	lockd.procedure = 0;
	if (fate == LOCKD_RUN_AND_LIE) {
		reply->count = REPLY_HEADER_WORDS;
		for (size_t i = 0; i < lockd.lie_words; i++)
			put(reply, lockd.lie[i]);
	}
	pthread_mutex_unlock(&lock);
	while (lockd.fate == LOCKD_RUN_AND_HOLD && !stopping)
		usleep(1000);
	pthread_mutex_lock(&lock);
	return fate != LOCKD_RUN_AND_HANG_UP;
}

static bool answer(int fd)
{
	struct reply reply = { .count = REPLY_HEADER_WORDS };
	uint32_t call[512], mark, program;
	struct request request;
	ssize_t length;
	XDR xdrs;

	if (recv(fd, &mark, sizeof(mark), MSG_WAITALL) != sizeof(mark))
		return false;
	length = MIN(ntohl(mark) & ~LAST_FRAGMENT, sizeof(call));
	if (length < 24 || recv(fd, call, length, MSG_WAITALL) != length)
		return false;
	program = ntohl(call[3]);
	request.procedure = ntohl(call[5]);
	xdrmem_create(&xdrs, (char *)(call + 6), length - 24, XDR_DECODE);
	for (int i = 0; i < 2; i++) {
		word(&xdrs);
		skip_bytes(&xdrs);
	}
	if (request.procedure && program == NSM_PROGRAM) {
		put(&reply, 0);
		put(&reply, lockd.state);
	} else if (request.procedure) {
		parse(&xdrs, &request);
		run(&request, &reply);
		lockd.calls += request.procedure != NLM_TEST;
		if (request.procedure == lockd.procedure && !meet_fate(&reply))
			return false;
	}
	length = (ssize_t)(4 * reply.count);
	reply.words[0] = htonl(LAST_FRAGMENT | (length - 4));
	reply.words[1] = call[0];
	reply.words[2] = htonl(REPLY);
	return send(fd, reply.words, length, MSG_NOSIGNAL) == length;
}

static void accept_peer(void)
{
	size_t i = 1;

	while (peers[i].fd >= 0)
		if (++i == PEERS)
			abort();
	peers[i].fd = accept4(peers[0].fd, NULL, NULL, SOCK_CLOEXEC);
	lockd.connections++;
}

static void *serve(void *unused)
{
	while (!stopping) {
		struct pollfd ready[PEERS];

		pthread_mutex_lock(&lock);
		memcpy(ready, peers, sizeof(ready));
		pthread_mutex_unlock(&lock);
		poll(ready, PEERS, 10);
		pthread_mutex_lock(&lock);
		for (size_t i = 1; i < PEERS; i++) {
			if (ready[i].revents && !answer(peers[i].fd)) {
				close(peers[i].fd);
				peers[i].fd = -1;
			}
		}
		if (ready[0].revents)
			accept_peer();
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

void lockd_start(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t length = sizeof(address);

	lockd = (struct lockd){ .state = 3 };
	stopping = false;
	memset(svids, 0, sizeof(svids));
	memset(held, '-', sizeof(held));
	for (size_t i = 0; i < PEERS; i++)
		peers[i] = (struct pollfd){ i ? -1 : fd, POLLIN, 0 };
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) ||
	    getsockname(fd, (struct sockaddr *)&address, &length) ||
	    listen(fd, PEERS))
		abort();
	port = ntohs(address.sin_port);
	if (pthread_create(&thread, NULL, serve, NULL))
		abort();
}

void lockd_stop(void)
{
	stopping = true;
	pthread_join(thread, NULL);
	for (size_t i = 0; i < PEERS; i++)
		if (peers[i].fd >= 0)
			close(peers[i].fd);
}

static void hang_up(bool forgets)
{
	pthread_mutex_lock(&lock);
	if (forgets)
		memset(held[1], '-', sizeof(held) - sizeof(held[0]));
	for (size_t i = 1; i < PEERS; i++)
		if (peers[i].fd >= 0)
			shutdown(peers[i].fd, SHUT_RDWR);
	pthread_mutex_unlock(&lock);
}

void lockd_hang_up(void)
{
	hang_up(false);
}

void lockd_forget(void)
{
	hang_up(true);
}

void lockd_set_rival(const char *picture)
{
	pthread_mutex_lock(&lock);
	memcpy(held[0], picture, LOCKD_BYTES);
	pthread_mutex_unlock(&lock);
}

bool lockd_has(const char *picture)
{
	char ours[LOCKD_BYTES] = { 0 };

	pthread_mutex_lock(&lock);
	for (size_t i = 1; i < OWNERS; i++)
		for (size_t at = 0; at < LOCKD_BYTES; at++)
			ours[at] = MAX(ours[at], held[i][at]);
	pthread_mutex_unlock(&lock);
	return !memcmp(ours, picture, LOCKD_BYTES);
}
