"""The Linux system calls that the sandbox lets through, each as name:x86-64 number:AArch64 number."""

import os

_MACHINES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}
# The column of the tables, and seccomp's name for the architecture: 0 on one that they do not cover.
_COLUMN, ARCHITECTURE = _MACHINES.get(os.uname().machine, (0, 0))


def _numbers(table: str) -> dict[str, int]:
    rows = (entry.split(":") for entry in table.split())
    return {row[0]: int(row[_COLUMN]) for row in rows if _COLUMN and row[_COLUMN]}


# HARMLESS calls touch only the caller, or paths that Landlock checks. GUARDED ones depend on their arguments.
HARMLESS = _numbers("""
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 preadv:295:69 pwritev:296:70
    lseek:8:62 close:3:57 dup:32:23 dup2:33: dup3:292:24 pipe:22: pipe2:293:59 sendfile:40:71 fsync:74:82
    fdatasync:75:83 ftruncate:77:46 fadvise64:221:223 recvfrom:45:207 sendto:44:206 getsockname:51:204
    stat:4: fstat:5:80 lstat:6: newfstatat:262:79 statx:332:291 statfs:137:43 fstatfs:138:44 access:21:
    faccessat:269:48 faccessat2:439:439 readlink:89: readlinkat:267:78 getdents:78: getdents64:217:61
    getcwd:79:17 chdir:80:49 fchdir:81:50 umask:95:166 rename:82: renameat:264:38
    renameat2:316:276 mkdir:83: mkdirat:258:34 rmdir:84: creat:85: execve:59:221 brk:12:214 munmap:11:215
    mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227 mincore:27:232 membarrier:324:283 poll:7:
    ppoll:271:73 select:23: pselect6:270:72 epoll_create:213: epoll_create1:291:20 epoll_ctl:233:21
    epoll_wait:232: epoll_pwait:281:22 eventfd2:290:19 futex:202:98 nanosleep:35:101 clock_nanosleep:230:115
    pause:34: sched_yield:24:124 wait4:61:260 waitid:247:95 restart_syscall:219:128
    rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigsuspend:130:133
    rt_sigtimedwait:128:137 sigaltstack:131:132 alarm:37: getitimer:36:102 setitimer:38:103
    clock_gettime:228:113 clock_getres:229:114 gettimeofday:96:169 time:201: times:100:153 getrusage:98:165
    getrlimit:97:163 setrlimit:160:164 sysinfo:99:179 uname:63:160 getrandom:318:278 getcpu:309:168
    sched_getaffinity:204:123 sched_getparam:143:121 sched_getscheduler:145:120
    sched_get_priority_max:146:125 sched_get_priority_min:147:126 getpriority:140:141 getpid:39:172
    getppid:110:173 gettid:186:178 getpgrp:111: getuid:102:174 geteuid:107:175 getgid:104:176
    getegid:108:177 getresuid:118:148 getresgid:120:150 getgroups:115:158 arch_prctl:158:
    set_tid_address:218:96 set_robust_list:273:99 rseq:334:293 exit:60:93 exit_group:231:94
    symlink:88: symlinkat:266:36 mknod:133: mknodat:259:33 flock:73:32 copy_file_range:326:285 preadv2:327:286
    pwritev2:328:287 recvmsg:47:212 getsockopt:55:209 getpeername:52:205 shutdown:48:210 getpgid:121:155
    getsid:124:156
""")

GUARDED = _numbers("""
    clone:56:220 fork:57: vfork:58: kill:62:129 tkill:200:130 tgkill:234:131 prlimit64:302:261 prctl:157:167
    fcntl:72:25 ioctl:16:29 mmap:9:222 open:2: openat:257:56 socketpair:53:199
    unlink:87: unlinkat:263:35 link:86: linkat:265:37 chmod:90: fchmod:91:52 fchmodat:268:53 utimensat:280:88
    truncate:76:45 fallocate:285:47 rt_sigaction:13:134 setsid:112:157 setpgid:109:154 socket:41:198
    bind:49:200 listen:50:201 accept:43:202 accept4:288:242 connect:42:203 sendmsg:46:211 setsockopt:54:208
""")

# Programs that copy files carry on when told that there are no extended attributes.
ATTRIBUTES = _numbers("""
    setxattr:188:5 lsetxattr:189:6 fsetxattr:190:7 getxattr:191:8 lgetxattr:192:9 fgetxattr:193:10
    listxattr:194:11 llistxattr:195:12 flistxattr:196:13
""")

_LAUNCHERS_OWN = _numbers("capset:126:91 seccomp:317:277 memfd_create:319:279")

NUMBERS = HARMLESS | GUARDED | ATTRIBUTES | _LAUNCHERS_OWN
