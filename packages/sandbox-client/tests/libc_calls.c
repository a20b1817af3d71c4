/* Makes the C library calls that Python, FFmpeg and common wheels make, and prints
   for each its name and then "ok" or the error. It takes the interface lan0. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <ifaddrs.h>
#include <locale.h>
#include <net/if.h>
#include <netdb.h>
#include <pthread.h>
#include <pwd.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#define TRY(name, holds) \
  (errno = 0, printf("%s: %s\n", name, (holds) ? "ok" : strerror(errno)))
#define SHOW(name, text) printf("%s: %s\n", name, text)

static volatile sig_atomic_t signals;

static void count(int number) { signals++; }

static void *idle(void *unused) {
  for (;;) pause();
}

static int ends_well(pid_t pid) {
  int status;
  return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

static int has_address(int family) {
  struct ifaddrs *each;
  if (getifaddrs(&each)) return 0;
  for (; each; each = each->ifa_next)
    if (!strcmp(each->ifa_name, "lan0") && each->ifa_addr &&
        each->ifa_addr->sa_family == family)
      return 1;
  return 0;
}

static void interfaces(void) {
  char name[NI_MAXHOST] = "";
  struct addrinfo *found;
  unsigned index;
  TRY("if_nametoindex", (index = if_nametoindex("lan0")) > 1);
  TRY("if_indextoname", if_indextoname(index, name) && !strcmp(name, "lan0"));
  TRY("an unknown interface", !if_indextoname(999, name) && errno == ENXIO);
  TRY("if_nameindex", if_nameindex());
  TRY("getifaddrs", has_address(AF_INET) && has_address(AF_INET6));
  TRY("an address with a scope",
      !getaddrinfo("fe80::1%lan0", "80", NULL, &found) &&
          !getnameinfo(found->ai_addr, found->ai_addrlen, name, sizeof name, NULL, 0,
                       NI_NUMERICHOST) &&
          !strcmp(name, "fe80::1%lan0"));
  TRY("gethostname", !gethostname(name, sizeof name));
  TRY("getprotobyname", getprotobyname("tcp"));
  TRY("getservbyname", getservbyname("http", "tcp") || access("/etc/services", F_OK));
}

static void network(void) {
  struct addrinfo *found, hints = {.ai_flags = AI_ADDRCONFIG};
  struct ipv6_mreq group = {.ipv6mr_interface = if_nametoindex("lan0")};
  struct ifreq request = {.ifr_name = "lan0"};
  int udp = socket(AF_INET6, SOCK_DGRAM, 0);
  inet_pton(AF_INET6, "ff02::fb", &group.ipv6mr_multiaddr);
  TRY("network, getaddrinfo", !getaddrinfo("localhost", "80", &hints, &found));
  TRY("network, multicast",
      !setsockopt(udp, IPPROTO_IPV6, IPV6_JOIN_GROUP, &group, sizeof group));
  TRY("network, hardware address", !ioctl(udp, SIOCGIFHWADDR, &request));
}

static void accounts(void) {
  gid_t groups[64];
  int size = 64;
  TRY("getpwnam", getpwnam("root"));
  TRY("an unknown user", !getpwnam("no-such-user") && !errno);
  TRY("an unknown group", !getgrgid(54321) && !errno);
  TRY("getgrouplist", getgrouplist("root", 0, groups, &size) > 0);
  TRY("its own user", getpwuid(getuid()));
}

static void threads(void) {
  struct sched_param priority = {0};
  pthread_attr_t attributes;
  pthread_t thread;
  cpu_set_t cores;
  timer_t timer;
  signal(SIGUSR1, count);
  pthread_attr_init(&attributes);
  pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
  if (pthread_create(&thread, &attributes, idle, NULL)) exit(1);
  TRY("raise", !raise(SIGUSR1) && signals == 1);
  TRY("pthread_kill", !pthread_kill(thread, SIGUSR1));
  TRY("sigqueue", !sigqueue(getpid(), SIGUSR1, (union sigval){0}));
  TRY("pthread_setschedparam", !pthread_setschedparam(thread, SCHED_OTHER, &priority));
  TRY("sched_getaffinity", !sched_getaffinity(0, sizeof cores, &cores));
  TRY("pthread_setaffinity_np", !pthread_setaffinity_np(thread, sizeof cores, &cores));
  TRY("pthread_setname_np", !pthread_setname_np(pthread_self(), "named"));
  TRY("setuid in all threads", !setuid(getuid()));
  TRY("membarrier", syscall(SYS_membarrier, 0, 0) >= 0);
  TRY("timer_create", !timer_create(CLOCK_MONOTONIC, NULL, &timer));
  TRY("pthread_cancel", !pthread_cancel(thread) && !pthread_join(thread, NULL));
}

static void processes(char *program) {
  char *words[] = {program, "child", NULL};
  struct rlimit limit;
  pid_t pid;
  TRY("posix_spawn",
      !posix_spawn(&pid, program, NULL, NULL, words, environ) && ends_well(pid));
  TRY("system", !system("true"));
  TRY("popen", !pclose(popen("true", "r")));
  if (!(pid = fork())) idle(NULL);
  TRY("setpriority of a child", !setpriority(PRIO_PROCESS, pid, 19));
  TRY("kill", !kill(pid, SIGKILL) && waitpid(pid, NULL, 0) == pid);
  TRY("nice", nice(1) != -1);
  TRY("setrlimit", !getrlimit(RLIMIT_NOFILE, &limit) && !setrlimit(RLIMIT_NOFILE, &limit));
}

static void files(void) {
  char name[] = "file-XXXXXX", text[4096];
  struct statvfs space;
  int file = mkstemp(name), place = open(name, O_PATH), pair[2];
  TRY("chmod", !chmod(name, 0640));
  TRY("fchmod", !fchmod(file, 0600));
  TRY("fchmod of a place", !fchmod(place, 0640));
  TRY("lchmod", !fchmodat(AT_FDCWD, name, 0600, AT_SYMLINK_NOFOLLOW));
  TRY("chown", !chown(name, getuid(), getgid()) && !lchown(name, -1, getgid()));
  TRY("fchown", !fchown(file, getuid(), -1) && !fchownat(AT_FDCWD, name, -1, -1, 0));
  TRY("utime", !utime(name, &(struct utimbuf){5, 7}) && !utimes(name, NULL));
  TRY("futimens", !futimens(file, NULL));
  TRY("truncate", !truncate(name, 9) && lseek(file, 0, SEEK_END) == 9);
  TRY("posix_fallocate", !posix_fallocate(file, 0, 99) && !fsync(file));
  TRY("locks", !flock(file, LOCK_EX) && !lockf(file, F_TLOCK, 0));
  TRY("faccessat", !faccessat(AT_FDCWD, name, W_OK, AT_EACCESS));
  TRY("realpath", realpath(name, text));
  TRY("statvfs", !statvfs(".", &space));
  TRY("inotify", inotify_add_watch(inotify_init(), ".", IN_CREATE) >= 0);
  TRY("mkdir", !mkdir("folder", 0700));
  TRY("link", !link(name, "folder/linked") && !unlink("folder/linked"));
  TRY("rename", !rename(name, "folder/moved") && !remove("folder/moved"));
  TRY("rmdir", !rmdir("folder"));
  TRY("its own descriptors", opendir("/proc/self/fd") && opendir("/dev/fd"));
  TRY("its own program", readlink("/proc/self/exe", text, sizeof text) > 0);
  TRY("socketpair", !socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
  TRY("epoll", epoll_create1(0) >= 0 && eventfd(0, 0) >= 0);
  TRY("memfd_create", !ftruncate(memfd_create("memory", 0), 9));
  TRY("getrandom", getrandom(text, 9, 0) == 9);
}

static void fixed_places(void) {
  char name[32];
  sprintf(name, "/libc-calls-%d", getpid());
  TRY("tmpfile", tmpfile());
  TRY("sem_open", sem_open(name, O_CREAT | O_EXCL, 0600, 1) && !sem_unlink(name));
  TRY("shm_open", shm_open(name, O_CREAT | O_RDWR, 0600) >= 0 && !shm_unlink(name));
}

static void machine(void) {
  char text[32];
  time_t start = 0;
  setenv("TZ", "Asia/Tokyo", 1);
  strftime(text, sizeof text, "%H %Z", localtime(&start));
  SHOW("a time zone", text);
  sprintf(text, "%ld", sysconf(_SC_NPROCESSORS_ONLN));
  SHOW("cores", text);
  TRY("memory", sysconf(_SC_PHYS_PAGES) > 0);
  TRY("setlocale", setlocale(LC_ALL, "C.UTF-8"));
}

int main(int size, char **words) {
  if (size > 1) return 0;
  setvbuf(stdout, NULL, _IOLBF, 0);
  interfaces();
  network();
  accounts();
  threads();
  processes(words[0]);
  files();
  fixed_places();
  machine();
}
