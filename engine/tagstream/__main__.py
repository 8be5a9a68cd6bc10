from tagstream.cli import main

raise SystemExit(main())
